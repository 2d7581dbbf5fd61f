package dev.cinnabar.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.management.ManagementFactory;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Strings that have an array of their own. */
class LargeStringTest extends ServerFixture {
    private static final int BYTES = 8 << 20;

    @Test
    void theyBehaveAsInValkeyOnBothSidesOfTheThreshold() {
        new Differential()
                .pool("key", "a", "b", "a-longer-key")
                .pool("size", "0", "7", "100000", "130040", "130047", "130048", "200000", "450000")
                .pool("text", random -> Long.toHexString(random.nextLong()))
                .pool("long", random -> Long.toHexString(random.nextLong()).repeat(random.nextInt(20_000)))
                .templates("""
                        !SET $key $long ?KEEPTTL|EXAT,9000000000
                        !SETRANGE $key $size $text
                        !APPEND $key $text|$long
                        !RENAME|RENAMENX $key $key
                        !COPY $key $key REPLACE
                        !MOVE $key 0|1
                        !SELECT 0|1
                        !EXPIREAT $key 9000000000|900000000000000
                        !PERSIST|EXPIRETIME|DEL|INCR $key
                        !SUNIONSTORE $key none
                        !BITOP XOR $key $key $key
                        !BITCOUNT|STRLEN $key
                        !GET $key
                        !GETRANGE $key -40 -1
                        """)
                .run(1, 600);
    }

    @Test
    void anotherKeyOrExpiryTimeDoesNotCopyThem() {
        client.call("SETRANGE", "a", BYTES, "end");
        long before = allocatedBytes();
        expect("""
                EXPIRE a 100 -> :1
                RENAME a longer
                MOVE longer 1 -> :1
                SELECT 1
                TTL longer -> :100
                PERSIST longer -> :1
                GETRANGE longer -3 -1 -> "end"
                """);
        assertThat(allocatedBytes() - before).isLessThan(BYTES / 2);
    }

    @Test
    void theirMemoryIsCountedWhereverTheyGo() {
        long empty = dataBytes();
        client.call("SETRANGE", "a", BYTES, "end");
        expect("""
                RENAME a b
                COPY b c
                MOVE b 1
                """);
        assertThat(client.call("MEMORY", "USAGE", "c").number()).isBetween((long) BYTES, BYTES + 200L);
        assertThat(dataBytes() - empty).isBetween(2L * BYTES, 2L * BYTES + 10_000);
        expect("""
                SET c short
                SELECT 1
                GETRANGE b -3 -1 -> "end"
                DEL b
                """);
        assertThat(dataBytes() - empty).isLessThan(10_000);
    }

    @ParameterizedTest
    @ValueSource(ints = {10_000, 200_000})
    void aReplyKeepsTheValueThatItsKeyHadThen(int length) {
        String value = "v".repeat(length);
        for (String change :
                List.of("SETRANGE a 5 x", "SETBIT a 0 1", "DEL a", "RENAME a b", "FLUSHALL", "PEXPIREAT a 1")) {
            client.call("SET", "a", value);
            client.sendRaw(
                    "GET a\r\nGET a\r\n" + change + "\r\nSETRANGE a " + (length - 1) + " y\r\nSETRANGE b 9 z\r\n");
            assertThat(client.read().text()).as(change).isEqualTo(value);
            assertThat(client.read().text()).as(change).isEqualTo(value);
            for (int i = 0; i < 3; i++) {
                assertThat(client.read().isError()).isFalse();
            }
        }
    }

    @Test
    void aPipelineGetsValuesOfEverySizeFromATableThatIsPrefetched() {
        client.call("EVAL", "for i = 1, 5000 do redis.call('SET', i, ('v'):rep(i)) end", 0);
        client.call("SET", 5001, "v".repeat(200_000));
        for (int first = 1; first < 5000; first += 50) {
            var requests = new StringBuilder("EXISTS absent\r\nGET 5001\r\n");
            for (int key = first; key < first + 50; key++) {
                requests.append("GET ").append(key).append("\r\n");
            }
            client.sendRaw(requests.toString());
            assertThat(client.read()).hasToString(":0");
            assertThat(client.read().text()).hasSize(200_000);
            for (int key = first; key < first + 50; key++) {
                assertThat(client.read().text()).isEqualTo("v".repeat(key));
            }
        }
    }

    @Test
    void aSlowReaderGetsWholeValuesWhileOthersWrite() {
        var slow = connect();
        client.call("SET", "a", "a".repeat(100_000));
        slow.sendRaw("GET a\r\n".repeat(200));
        for (char letter = 'b'; letter <= 'z'; letter++) {
            client.call("SET", "a", String.valueOf(letter).repeat(100_000));
        }
        for (int i = 0; i < 200; i++) {
            String value = slow.read().text();
            assertThat(value).isEqualTo(value.substring(0, 1).repeat(100_000));
        }
    }

    @Test
    void repliesThatAreSkippedOrNestedAreRight() {
        String value = "v".repeat(20_000);
        client.call("SET", "a", value);
        client.sendRaw("CLIENT REPLY SKIP\r\nGET a\r\n");
        expect("""
                PING -> +PONG
                CONFIG SET commandlog-reply-larger-than 15000
                GET a
                COMMANDLOG LEN large-reply -> :1
                MULTI
                GET a
                SETRANGE a 0 w
                """);
        assertThat(client.call("EXEC").items().get(0).text()).isEqualTo(value);
    }

    private long dataBytes() {
        return Long.parseLong(client.run("INFO memory").replaceFirst("(?s).*\nused_memory_dataset:(\\d+).*", "$1"));
    }

    /** What the servers' threads have allocated. */
    static long allocatedBytes() {
        var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().startsWith("cinnabar"))
                .mapToLong(thread -> threads.getThreadAllocatedBytes(thread.getId()))
                .sum();
    }
}
