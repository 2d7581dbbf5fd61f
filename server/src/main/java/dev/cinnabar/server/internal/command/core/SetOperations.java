package dev.cinnabar.server.internal.command.core;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.Table;
import dev.cinnabar.server.internal.storage.store.ValueType;
import dev.cinnabar.server.internal.storage.value.Cursor;
import dev.cinnabar.server.internal.storage.value.KeyedValue;
import dev.cinnabar.server.internal.storage.value.LargeTable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Intersection and difference, which the commands for sets and for sorted sets share. */
final class SetOperations {
    private SetOperations() {}

    /** Reads {@code [LIMIT limit]} from {@code first} on; no limit, and 0, give the largest long. */
    static long cardinalityLimit(Args args, int first) {
        long limit = 0;
        for (int i = first; i < args.count(); i += 2) {
            if (!args.is(i, "limit")) {
                throw Errors.SYNTAX;
            }
            limit = args.longAtLeast(i + 1, 0, Errors.NEGATIVE_LIMIT);
        }
        return limit == 0 ? Long.MAX_VALUE : limit;
    }

    /** The collections at {@code count} keys, with null for an absent one. */
    static List<@Nullable KeyedValue> sources(Session client, Args args, int first, int count, boolean sortedToo) {
        List<@Nullable KeyedValue> sources = new ArrayList<>(count);
        for (int i = first; i < first + count; i++) {
            Entry entry = client.db().read(args.at(i));
            if (entry != null && !entry.is(ValueType.SET) && !(sortedToo && entry.is(ValueType.ZSET))) {
                throw Errors.WRONG_TYPE;
            }
            sources.add(entry == null ? null : KeyedValue.at(entry));
        }
        return sources;
    }

    /** Visits up to {@code limit} members that are in all the sources, in the order of the smallest, and counts them. */
    static long intersect(List<@Nullable KeyedValue> sources, long limit, Consumer<Bytes> visitor) {
        if (sources.contains(null)) {
            return 0;
        }
        KeyedValue[] bySize = sources.toArray(new KeyedValue[0]);
        Arrays.sort(bySize, Comparator.comparingInt(KeyedValue::size));
        long count = 0;
        Cursor cursor = bySize[0].select(Arrays.asList(bySize).subList(1, bySize.length), true);
        for (; count < limit && cursor.next(); count++) {
            visitor.accept(cursor.member());
        }
        return count;
    }

    /** Visits the members of the first source that are in no other. */
    static void subtract(List<@Nullable KeyedValue> sources, Consumer<Cursor> visitor) {
        KeyedValue first = sources.get(0);
        if (first == null) {
            return;
        }
        // Many small sources are merged first, so that the work is the sum of the sizes and not their product.
        LargeTable small = new LargeTable();
        List<KeyedValue> large = new ArrayList<>();
        for (KeyedValue other : sources.subList(1, sources.size())) {
            if (other != null && (sources.size() == 2 || other.size() >= first.size())) {
                large.add(other);
            } else if (other != null) {
                small.addAll(other.cursor());
            }
        }
        for (Cursor cursor = first.select(large, false); cursor.next(); ) {
            if (small.size() == 0 || small.members().find(cursor.member()) == Table.NONE) {
                visitor.accept(cursor);
            }
        }
    }
}
