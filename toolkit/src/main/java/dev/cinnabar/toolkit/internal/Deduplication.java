package dev.cinnabar.toolkit.internal;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.internal.key.Key;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** For scripts whose write may be repeated under a request id; see {@code once.lua}. */
public final class Deduplication {
    public static final String LUA = "/dev/cinnabar/toolkit/internal/once.lua";

    private Deduplication() {}

    /** A request id that only counts for one member of a key. */
    public static String scoped(String member, String requestId) {
        return member.length() + ":" + member + ":" + requireNonNull(requestId, "requestId");
    }

    /** The keys, followed by the one that remembers the request if it has an id. */
    public static List<Key> keys(@Nullable String requestId, Key... keys) {
        if (requestId == null) {
            return List.of(keys);
        }
        Key[] all = Arrays.copyOf(keys, keys.length + 1);
        all[keys.length] = keys[0].child("request", requestId);
        return List.of(all);
    }
}
