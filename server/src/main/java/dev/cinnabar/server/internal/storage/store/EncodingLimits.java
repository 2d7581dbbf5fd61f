package dev.cinnabar.server.internal.storage.store;

import dev.cinnabar.server.internal.base.config.Config;
import dev.cinnabar.server.internal.base.config.Setting;

/** The sizes up to which a collection stays packed in its key's entry. */
public final class EncodingLimits {
    /** A packed collection counts its elements, and the bytes of each, in 16 bits. */
    private static final int MAX_PACKED_ELEMENTS = 0xFFFF;

    private static final int MAX_PACKED_ELEMENT_BYTES = 0xFFFF;

    /** The limits for one type. */
    public record Limit(Setting<Long> elements, Setting<Long> elementBytes) {
        public boolean allows(int count, int length) {
            return count <= Math.min(elements.get(), MAX_PACKED_ELEMENTS)
                    && length <= Math.min(elementBytes.get(), MAX_PACKED_ELEMENT_BYTES);
        }
    }

    private final Limit hash;
    private final Limit set;
    private final Limit sortedSet;
    private final Setting<Long> integerSet;

    EncodingLimits(Config config) {
        hash = limit(config, "hash-max-listpack-# hash-max-ziplist-#", 512);
        set = limit(config, "set-max-listpack-#", 128);
        sortedSet = limit(config, "zset-max-listpack-# zset-max-ziplist-#", 128);
        integerSet = config.number("set-max-intset-entries", 512, 0, Long.MAX_VALUE);
    }

    private static Limit limit(Config config, String names, int elements) {
        return new Limit(
                config.number(names.replace("#", "entries"), elements, 0, Long.MAX_VALUE),
                config.memory(names.replace("#", "value"), 64, 0, Long.MAX_VALUE));
    }

    public Limit hash() {
        return hash;
    }

    public Limit set() {
        return set;
    }

    public Limit sortedSet() {
        return sortedSet;
    }

    public boolean allowsIntegerSet(int count) {
        return count <= Math.min(integerSet.get(), MAX_PACKED_ELEMENTS);
    }
}
