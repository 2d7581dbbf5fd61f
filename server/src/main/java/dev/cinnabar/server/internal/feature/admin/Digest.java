package dev.cinnabar.server.internal.feature.admin;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Digests;
import dev.cinnabar.server.internal.base.bytes.Doubles;
import dev.cinnabar.server.internal.storage.store.Database;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.Keyspace;
import dev.cinnabar.server.internal.storage.store.Table;
import dev.cinnabar.server.internal.storage.store.ValueType;
import dev.cinnabar.server.internal.storage.value.Cursor;
import dev.cinnabar.server.internal.storage.value.KeyedValue;
import dev.cinnabar.server.internal.storage.value.ListValue;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A hash of data that depends on neither its layout nor the order of writes. No data gives all zeros. */
public final class Digest {
    private static final int BYTES = Digests.SHA1_BYTES;
    private static final int KEYS_PER_STEP = 1024;

    private final MessageDigest sha = Digests.newSha1();
    private final Function<Entry, Bytes> dump;

    /** {@code dump} serializes the types that have no cursor. */
    public Digest(Function<Entry, Bytes> dump) {
        this.dump = dump;
    }

    public String of(Keyspace keyspace) {
        byte[] all = new byte[BYTES];
        for (int i = 0; i < keyspace.databaseCount(); i++) {
            Database database = keyspace.database(i);
            int cursor = 0;
            do {
                cursor = database.scan(
                        cursor,
                        KEYS_PER_STEP,
                        entry -> mix(all, Bytes.of(database.index()), entry.key(), new Bytes(value(entry))));
            } while (cursor != Table.END);
        }
        return HexFormat.of().formatHex(all);
    }

    String of(@Nullable Entry entry) {
        return HexFormat.of().formatHex(entry == null ? new byte[BYTES] : value(entry));
    }

    private byte[] value(Entry entry) {
        byte[] sum = new byte[BYTES];
        mix(sum, Bytes.of(entry.typeName()), Bytes.of(entry.expiresAt()));
        switch (entry.type()) {
            case STRING -> mix(sum, entry.value());
            case LIST -> {
                Cursor cursor = new ListValue(entry).cursor(true);
                for (long index = 0; cursor.next(); index++) {
                    mix(sum, Bytes.of(index), cursor.member());
                }
            }
            case HASH, SET, ZSET -> {
                Cursor cursor = KeyedValue.at(entry).cursor();
                while (cursor.next()) {
                    mix(
                            sum,
                            cursor.member(),
                            entry.is(ValueType.HASH) ? cursor.value() : Doubles.toBytes(cursor.score()));
                }
            }
            default -> mix(sum, dump.apply(entry));
        }
        return sum;
    }

    /** Adds one item to a sum in which order plays no part. */
    private void mix(byte[] sum, Bytes... parts) {
        for (Bytes part : parts) {
            sha.update(ByteBuffer.allocate(Integer.BYTES).putInt(part.length()).array());
            sha.update(part.array(), part.offset(), part.length());
        }
        byte[] item = sha.digest();
        for (int i = 0; i < BYTES; i++) {
            sum[i] = (byte) (sum[i] + item[i]);
        }
    }
}
