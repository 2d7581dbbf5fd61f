package dev.cinnabar.toolkit.internal.connection;

import dev.cinnabar.toolkit.Health;
import dev.cinnabar.toolkit.internal.async.Threads;
import dev.cinnabar.toolkit.internal.metrics.Metrics;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Notices that the history behind a slot has changed. It runs on the control thread. */
public final class PrimaryWatch {
    public final List<Consumer<PrimaryChange>> listeners = new CopyOnWriteArrayList<>();
    private final Threads threads;
    private final LongAdder changes;
    private @Nullable Object[] histories = new Object[0];

    PrimaryWatch(Threads threads, Metrics metrics) {
        this.threads = threads;
        changes = metrics.counter("primary.changes");
    }

    void check(SlotMap slotMap) {
        if (histories.length != slotMap.slots()) {
            histories = new Object[slotMap.slots()];
        }
        BitSet changed = new BitSet();
        for (int slot = 0; slot < histories.length; slot++) {
            SlotMap.Shard shard = slotMap.shard(slot);
            Link link = shard == null ? null : shard.primary().main.link();
            if (link == null || link.replication().isReplica) {
                continue;
            }
            // Without an exact term, any new connection may be to a restarted server.
            Object history = link.replication().termIsExact ? link.replication().term : link;
            changed.set(slot, histories[slot] != null && !history.equals(histories[slot]));
            histories[slot] = history;
        }
        if (!changed.isEmpty()) {
            changes.increment();
            PrimaryChange change = new PrimaryChange(changed, slotMap.mode == Health.Mode.CLUSTER);
            listeners.forEach(
                    listener -> threads.listeners.execute(() -> Threads.logFailure(() -> listener.accept(change))));
        }
    }
}
