package dev.cinnabar.binlog;

import static org.assertj.core.api.Assertions.assertThat;

import com.github.luben.zstd.Zstd;
import com.github.shyiko.mysql.binlog.event.EventHeaderV4;
import com.github.shyiko.mysql.binlog.event.EventType;
import com.github.shyiko.mysql.binlog.event.XidEventData;
import com.github.shyiko.mysql.binlog.io.ByteArrayInputStream;
import dev.cinnabar.toolkit.cache.Cache;
import dev.cinnabar.toolkit.internal.key.CacheKeyText;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Damaged input ends in keys, a clear or an exception that the reader turns into one: never in a loop or a huge allocation. */
@Timeout(120)
class ParserFuzzTest {
    private final Random random = new Random(1);
    private final List<Object> calls = new ArrayList<>();
    private final Mapping mapping = new Mapping("shop.items", recordingCache(), List.of("id", "name"), null);

    @SuppressWarnings("unchecked")
    private Cache<Object, ?> recordingCache() {
        return (Cache<Object, ?>) Proxy.newProxyInstance(
                Cache.class.getClassLoader(),
                new Class<?>[] {Cache.class},
                (proxy, method, arguments) -> switch (method.getName()) {
                    case "hashCode" -> 1;
                    case "name" -> "items";
                    case "clear" -> calls.add("clear");
                    default ->
                        calls.add(((Collection<?>) arguments[0])
                                .stream().map(CacheKeyText::of).collect(Collectors.toSet()));
                });
    }

    private List<Object> callsOf(Changes changes) {
        calls.clear();
        changes.apply();
        return calls;
    }

    private static byte[] hex(String text) {
        return HexFormat.of().parseHex(text.replace(" ", ""));
    }

    private byte[] damaged(byte[] bytes) {
        byte[] copy = Arrays.copyOf(bytes, random.nextInt(4) == 0 ? random.nextInt(1, bytes.length + 9) : bytes.length);
        for (int count = random.nextInt(3); count > 0; count--) {
            copy[random.nextInt(copy.length)] =
                    (byte) (random.nextBoolean() ? random.nextInt() : random.nextInt(-2, 2));
        }
        return copy;
    }

    @Test
    void pgoutput() {
        byte[] relation =
                hex("52 00000007 7000 6900 64 0002 01 696400 00000017 ffffffff 01 6e616d6500 00000019 ffffffff");
        byte[] update = hex("55 00000007 4b 0002 74 00000001 31 74 00000001 61 4e 0002 74 00000001 32 75");
        List<byte[]> messages = List.of(
                hex("42" + "00".repeat(19) + "09"),
                relation,
                update,
                hex("54 00000001 00 00000008"),
                hex("43" + "00".repeat(25)));
        PgOutput output = new PgOutput(List.of(mapping));
        output.watch(List.of(new PostgresTable(
                mapping,
                List.of(new PostgresTable.Relation(7, "items", "r", true, Set.of(), "")),
                Map.of(
                        "id",
                        new PostgresColumn("id", "int4", false, false),
                        "name",
                        new PostgresColumn("name", "text", false, false)),
                "cinnabar",
                "1")));
        for (int round = 0; round < 3000; round++) {
            for (byte[] message : messages) {
                output.accept(ByteBuffer.wrap(damaged(message)), new Changes());
            }
            Changes whole = new Changes();
            messages.forEach(message -> output.accept(ByteBuffer.wrap(message), whole));
            assertThat(callsOf(whole))
                    .as("damage does not outlast its message")
                    .containsExactly(Set.of("[1,a]", "[2,a]"));
            assertThat(output.transaction()).isEqualTo(9);
        }
        for (int length = 0; length < update.length; length++) {
            Changes changes = new Changes();
            output.accept(ByteBuffer.wrap(update, 0, length), changes);
            assertThat(callsOf(changes)).as("cut to %d bytes", length).containsExactly("clear");
        }
    }

    @Test
    void binlogRows() {
        byte[] table = hex("070000000000 0100 04 73686f7000 05 6974656d7300 04 030f12f6 05 5000 03 0802 0e");
        byte[] rows = hex("070000000000 0100 0200 04 0f 03 08 01000000 01 61 99a5420000 0000 00 02000000 01 62");
        MysqlSchema.Watched watched = new MysqlSchema.Watched(
                Map.of(
                        "id",
                        new MysqlColumn(0, "int", "int", "", "", 10, 0),
                        "name",
                        new MysqlColumn(1, "varchar", "varchar(20)", "utf8mb4", "utf8mb4_bin", 80, 0)),
                List.of(mapping),
                List.of());
        assertThat(callsOf(read(table, rows, watched))).containsExactly(Set.of("[1,a]", "[2,b]"));
        int refused = 0;
        for (int round = 0; round < 10_000; round++) {
            try {
                Changes changes =
                        round % 2 == 0 ? read(damaged(table), rows, watched) : read(table, damaged(rows), watched);
                assertThat(changes.size())
                        .as("rows of a mapped table always invalidate something")
                        .isPositive();
            } catch (RuntimeException e) {
                refused++;
            }
        }
        assertThat(refused).isBetween(1, 9000);
    }

    private static Changes read(byte[] table, byte[] rows, MysqlSchema.Watched watched) {
        Changes changes = new Changes();
        new RowsEvent(EventType.EXT_UPDATE_ROWS, ByteBuffer.wrap(rows))
                .addTo(changes, new TableMap(ByteBuffer.wrap(table)), watched);
        return changes;
    }

    @Test
    void aCompressedTransactionOfMysqlYieldsItsEvents() throws IOException {
        byte[] commit = hex("00000000 10 01000000 1b000000 00000000 0000 0900000000000000");
        byte[] compressed = Zstd.compress(commit);
        ByteBuffer event = ByteBuffer.allocate(19 + 10 + compressed.length + 4).order(ByteOrder.LITTLE_ENDIAN);
        event.put(4, (byte) 40).putInt(9, event.capacity()).position(19);
        event.put(hex("020100 03011b 0101"))
                .put((byte) compressed.length)
                .put((byte) 0)
                .put(compressed)
                .putInt(-1);
        EventDecoder decoder = new EventDecoder();
        try (ByteArrayInputStream events =
                EventDecoder.decompress(decoder.nextEvent(new ByteArrayInputStream(event.array())))) {
            assertThat(decoder.nextEvent(events).<XidEventData>getData().getXid())
                    .isEqualTo(9);
            assertThat(decoder.nextEvent(events)).isNull();
        }
    }

    @Test
    void anEventThatCannotBeParsedLeavesTheNextOneWhole() throws IOException {
        for (int round = 0; round < 2000; round++) {
            byte[] body = new byte[random.nextInt(40)];
            random.nextBytes(body);
            int type = List.of(2, 4, 16, 19, 23, 33, 40, 162, 200).get(round % 9);
            ByteBuffer events = ByteBuffer.allocate(19 + body.length + 27).order(ByteOrder.LITTLE_ENDIAN);
            events.put(4, (byte) type).putInt(9, 19 + body.length).put(19, body);
            events.put(19 + body.length + 4, (byte) 16).putInt(19 + body.length + 9, 27);
            ByteArrayInputStream in = new ByteArrayInputStream(events.array());
            EventDecoder decoder = new EventDecoder();
            assertThat(decoder.nextEvent(in)).isNotNull();
            assertThat(decoder.nextEvent(in).<EventHeaderV4>getHeader().getEventType())
                    .isEqualTo(EventType.XID);
        }
    }
}
