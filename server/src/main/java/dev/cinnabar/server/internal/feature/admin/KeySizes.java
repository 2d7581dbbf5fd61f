package dev.cinnabar.server.internal.feature.admin;

import dev.cinnabar.server.internal.engine.Info;
import dev.cinnabar.server.internal.storage.store.Database;
import dev.cinnabar.server.internal.storage.store.Keyspace;
import dev.cinnabar.server.internal.storage.store.ValueType;
import java.util.List;
import java.util.StringJoiner;

/**
 * The Keysizes section of INFO: how many values of each type have a size from each power of two on. Keeping these counts
 * current would slow every write, so they are worked out when they are asked for.
 */
final class KeySizes {
    private static final List<ValueType> TYPES =
            List.of(ValueType.STRING, ValueType.LIST, ValueType.SET, ValueType.ZSET, ValueType.HASH);
    private static final List<String> NAMES =
            List.of("strings_sizes", "lists_items", "sets_items", "zsets_items", "hashes_items");

    private KeySizes() {}

    static void describe(Keyspace keyspace, Info.Fields fields) {
        for (int index = 0; index < keyspace.databaseCount(); index++) {
            long[][] counts = count(keyspace.database(index));
            for (int type = 0; type < TYPES.size(); type++) {
                String histogram = print(counts[type]);
                if (!histogram.isEmpty()) {
                    fields.add("db" + index + "_distrib_" + NAMES.get(type), histogram);
                }
            }
        }
    }

    /** By type, and by the number of bits in the size. */
    private static long[][] count(Database database) {
        long[][] counts = new long[TYPES.size()][Long.SIZE];
        database.forEach(entry -> {
            int type = TYPES.indexOf(entry.type());
            if (type >= 0) {
                long size = entry.is(ValueType.STRING) ? entry.length() : entry.size();
                counts[type][Long.SIZE - Long.numberOfLeadingZeros(size)]++;
            }
        });
        return counts;
    }

    private static String print(long[] counts) {
        StringJoiner text = new StringJoiner(",");
        for (int bits = 0; bits < counts.length; bits++) {
            if (counts[bits] > 0) {
                text.add((bits == 0 ? "0" : powerOfTwo(bits - 1)) + "=" + counts[bits]);
            }
        }
        return text.toString();
    }

    private static String powerOfTwo(int exponent) {
        return (1 << (exponent % 10)) + (exponent < 10 ? "" : String.valueOf("KMGTPE".charAt(exponent / 10 - 1)));
    }
}
