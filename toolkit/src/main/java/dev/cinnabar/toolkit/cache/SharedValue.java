package dev.cinnabar.toolkit.cache;

import dev.cinnabar.toolkit.Codec;
import org.jspecify.annotations.Nullable;

/**
 * A value that the cache holds for many callers.
 *
 * @param copier null if the callers may share the value itself
 */
record SharedValue(@Nullable Object value, @Nullable Codec<Object> copier) {
    static final SharedValue ABSENT = new SharedValue(null, null);

    /** Takes over a value that no caller has seen. */
    static SharedValue of(@Nullable Object unseen, Codec<Object> codec, CacheSettings settings) {
        return unseen == null
                ? ABSENT
                : new SharedValue(unseen, settings.sharesMutableValues() || codec.isImmutable(unseen) ? null : codec);
    }

    /** The value for one caller. */
    @Nullable
    Object take() {
        return copier == null || value == null ? value : copier.copy(value);
    }
}
