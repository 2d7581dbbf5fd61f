package dev.cinnabar.server.internal.rdb;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Doubles;
import dev.cinnabar.server.internal.storage.store.Database;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.ValueType;
import dev.cinnabar.server.internal.storage.value.CollectionBuilder;
import dev.cinnabar.server.internal.storage.value.LargeBuilder;
import org.jspecify.annotations.Nullable;

/** Reads lists, sets, sorted sets and hashes in all their encodings. */
final class BasicReader implements ValueReader {
    private static final int PLAIN_NODE = 1;
    private static final int PACKED_NODE = 2;
    private static final int TEXT_NAN = 253;
    private static final int TEXT_INFINITY = 254;
    private static final int TEXT_NEGATIVE_INFINITY = 255;
    private static final String DUPLICATE = "a member or field comes twice";

    private final CollectionBuilder builder = new CollectionBuilder();
    private final Scratch member = new Scratch();

    /** What an RDB type holds, if this class reads it. */
    static @Nullable ValueType holds(int type) {
        return switch (type) {
            case RdbCode.LIST, RdbCode.LIST_ZIPLIST, RdbCode.LIST_ZIPLISTS, RdbCode.LIST_LISTPACKS -> ValueType.LIST;
            case RdbCode.SET, RdbCode.SET_INTSET, RdbCode.SET_LISTPACK -> ValueType.SET;
            case RdbCode.ZSET, RdbCode.ZSET_TEXT_SCORES, RdbCode.ZSET_ZIPLIST, RdbCode.ZSET_LISTPACK -> ValueType.ZSET;
            case RdbCode.HASH, RdbCode.HASH_ZIPMAP, RdbCode.HASH_ZIPLIST, RdbCode.HASH_LISTPACK -> ValueType.HASH;
            default -> null;
        };
    }

    @Override
    public @Nullable Entry read(RdbInput in, int type, Database database, Bytes key) {
        ValueType held = requireNonNull(holds(type));
        builder.begin(database, key, held);
        switch (type) {
            case RdbCode.HASH_ZIPMAP -> addAll(held, new CompactEncodings.Zipmap(in.readString()));
            case RdbCode.SET_INTSET -> addAll(held, new CompactEncodings.Intset(in.readString()));
            case RdbCode.LIST_ZIPLIST, RdbCode.ZSET_ZIPLIST, RdbCode.HASH_ZIPLIST ->
                addAll(held, new CompactEncodings.Ziplist(in.readString()));
            case RdbCode.SET_LISTPACK, RdbCode.ZSET_LISTPACK, RdbCode.HASH_LISTPACK ->
                addAll(held, new ListpackReader(in.readString()));
            default -> {
                int count = in.readCount();
                if (LargeBuilder.suits(held, count, database.keyspace().limits())) {
                    Entry entry = readLarge(in, type, count).finish(database, key);
                    RdbException.check(entry != null, DUPLICATE);
                    return entry;
                }
                for (int left = count; left > 0; left--) {
                    readItem(in, type);
                }
            }
        }
        Entry entry = builder.finish();
        RdbException.check(!builder.sawDuplicate(), DUPLICATE);
        return entry;
    }

    private LargeBuilder readLarge(RdbInput in, int type, int count) {
        LargeBuilder large = new LargeBuilder(requireNonNull(holds(type)));
        for (int left = count; left > 0; left--) {
            switch (type) {
                case RdbCode.SET -> large.add(in.readString());
                case RdbCode.HASH -> large.add(member.keep(in.readString()), in.readString());
                default -> large.add(member.keep(in.readString()), readScore(in, type));
            }
        }
        return large;
    }

    private void readItem(RdbInput in, int type) {
        switch (type) {
            case RdbCode.HASH -> builder.add(member.keep(in.readString()), in.readString());
            case RdbCode.ZSET, RdbCode.ZSET_TEXT_SCORES ->
                builder.add(member.keep(in.readString()), readScore(in, type));
            case RdbCode.LIST_ZIPLISTS -> addAll(ValueType.LIST, new CompactEncodings.Ziplist(in.readString()));
            case RdbCode.LIST_LISTPACKS -> readNode(in);
            default -> builder.add(in.readString());
        }
    }

    private void readNode(RdbInput in) {
        long container = in.readLength();
        if (container == PLAIN_NODE) {
            builder.add(in.readString());
        } else {
            RdbException.check(container == PACKED_NODE, "unknown kind of list node");
            addAll(ValueType.LIST, new ListpackReader(in.readString()));
        }
    }

    private static double readScore(RdbInput in, int type) {
        return checked(type == RdbCode.ZSET ? in.readDouble() : readTextScore(in));
    }

    private static double readTextScore(RdbInput in) {
        int length = in.readByte();
        return switch (length) {
            case TEXT_NAN -> Double.NaN;
            case TEXT_INFINITY -> Double.POSITIVE_INFINITY;
            case TEXT_NEGATIVE_INFINITY -> Double.NEGATIVE_INFINITY;
            default -> Doubles.parse(in.readRaw(length));
        };
    }

    private void addAll(ValueType type, CompactIterator elements) {
        while (elements.hasNext()) {
            Bytes first = elements.next();
            if (type == ValueType.HASH) {
                builder.add(first, elements.next());
            } else if (type == ValueType.ZSET) {
                builder.add(first, checked(Doubles.parse(elements.next())));
            } else {
                builder.add(first);
            }
        }
    }

    private static double checked(double score) {
        RdbException.check(!Double.isNaN(score), "a score is not a number");
        return score;
    }
}
