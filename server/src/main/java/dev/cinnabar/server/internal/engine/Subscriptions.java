package dev.cinnabar.server.internal.engine;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;

/** One session's subscriptions. */
public final class Subscriptions {
    private final Map<ChannelKind, Set<Bytes>> names = new EnumMap<>(ChannelKind.class);
    int total;

    public boolean isSubscribed() {
        return total > 0;
    }

    public Set<Bytes> of(ChannelKind kind) {
        return names.computeIfAbsent(kind, unused -> new LinkedHashSet<>());
    }

    /** The count that an acknowledgement carries: shard channels are counted apart from the rest. */
    public int reportedCount(ChannelKind kind) {
        int shards = of(ChannelKind.SHARD).size();
        return kind == ChannelKind.SHARD ? shards : total - shards;
    }
}
