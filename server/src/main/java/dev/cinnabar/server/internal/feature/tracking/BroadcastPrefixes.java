package dev.cinnabar.server.internal.feature.tracking;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.engine.ClientMemory;
import dev.cinnabar.server.internal.engine.Session;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The prefixes that clients follow. Changed keys are collected, and sent together before the replies. */
final class BroadcastPrefixes {
    /** One script can change any number of keys, so what has been collected goes out early at this size. */
    private static final int MAX_UNSENT_BYTES = 1 << 20;

    private static final class Prefix {
        final Set<Tracker> followers = new LinkedHashSet<>();
        /** Each key with its writer: null for the server, and for several writers. */
        Map<Bytes, @Nullable Session> changed = new LinkedHashMap<>();
    }

    private final Map<Bytes, Prefix> prefixes = new HashMap<>();
    /** How many prefixes have each length. A write costs one lookup per length, not per prefix. */
    private final TreeMap<Integer, Integer> lengths = new TreeMap<>();

    private final List<Prefix> unsent = new ArrayList<>();
    private long unsentBytes;

    int size() {
        return prefixes.size();
    }

    void follow(Tracker tracker, Bytes name) {
        if (!tracker.prefixes.contains(name)) {
            tracker.session.hold(ClientMemory.PREFIXES, ClientMemory.NAME_BYTES + name.length());
        }
        if (!prefixes.containsKey(name)) {
            lengths.merge(name.length(), 1, Integer::sum);
        }
        prefixes.computeIfAbsent(name, unused -> new Prefix()).followers.add(tracker);
        tracker.prefixes.add(name);
    }

    void leave(Tracker tracker) {
        tracker.session.letGo(ClientMemory.PREFIXES);
        for (Bytes name : tracker.prefixes) {
            Set<Tracker> followers = requireNonNull(prefixes.get(name)).followers;
            if (followers.remove(tracker) && followers.isEmpty()) {
                prefixes.remove(name);
                lengths.computeIfPresent(name.length(), (length, count) -> count == 1 ? null : count - 1);
            }
        }
    }

    void changed(Bytes key, @Nullable Session writer) {
        if (prefixes.isEmpty()) {
            return;
        }
        for (int length : lengths.headMap(key.length(), true).keySet()) {
            Prefix prefix = prefixes.get(key.slice(0, length));
            if (prefix != null) {
                if (prefix.changed.isEmpty()) {
                    unsent.add(prefix);
                }
                if (!prefix.changed.containsKey(key)) {
                    prefix.changed.put(key.copy(), writer);
                    unsentBytes += ClientMemory.NAME_BYTES + key.length();
                } else if (prefix.changed.get(key) != writer) {
                    prefix.changed.put(key, null);
                }
            }
        }
        if (unsentBytes > MAX_UNSENT_BYTES) {
            send();
        }
    }

    void send() {
        for (int i = 0; i < unsent.size(); i++) {
            Prefix prefix = unsent.get(i);
            for (Tracker follower : prefix.followers) {
                List<Bytes> keys = new ArrayList<>(prefix.changed.size());
                prefix.changed.forEach((key, writer) -> {
                    if (follower.wantsWriteBy(writer)) {
                        keys.add(key);
                    }
                });
                if (!keys.isEmpty()) {
                    follower.invalidate(keys);
                }
            }
            prefix.changed = new LinkedHashMap<>();
        }
        unsent.clear();
        unsentBytes = 0;
    }
}
