package dev.cinnabar.server.internal.feature.memory;

import dev.cinnabar.server.internal.base.bytes.MemoryBudget;
import dev.cinnabar.server.internal.base.config.Config;
import dev.cinnabar.server.internal.base.config.Setting;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.engine.Command;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Flag;
import dev.cinnabar.server.internal.engine.Gate;
import dev.cinnabar.server.internal.engine.Info;
import dev.cinnabar.server.internal.engine.LatencyListener;
import dev.cinnabar.server.internal.engine.Scheduler;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.storage.store.Keyspace;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

/**
 * Applies the lower of {@code maxmemory} and the {@link DataLimit}. Far from the limit there is no gate: the data's size
 * is looked at once per turn of the loop, and after any command slow enough to have allocated much.
 */
public final class MemoryLimit implements Gate, LatencyListener, Scheduler.IncrementalTask {
    private static final long SLOW_NANOS = 100_000;
    private static final long NANOS_PER_TENACITY = 50_000;
    private static final long EXPLANATION_INTERVAL_NANOS = TimeUnit.MINUTES.toNanos(1);
    private static final int WRITES_PER_WASTE_CHECK = 64;
    private static final int UNLIMITED_TENACITY = 100;

    private final Engine engine;
    private final Keyspace keyspace;
    private final Evictor evictor;
    private final DataLimit heap;
    private final Setting<Long> maxMemory;
    private final Setting<EvictionPolicy> policy;
    private final Setting<Integer> samples;
    private final Setting<Integer> tenacity;
    private final Setting<Integer> logFactor;
    private final Setting<Integer> decayMinutes;
    private long heapLimit = Long.MAX_VALUE;
    private int writes;
    private long warnedOf;
    private long seenFailures;
    private long nextExplanationAt = System.nanoTime();
    private long reviewedChanges;
    private boolean gated;
    /** The last write went past the limit, so the next command makes room even if it only reads. */
    private boolean leftOverLimit;

    private long evictedKeys;
    private long peakBytes;
    private long peakAt;

    private MemoryLimit(Engine engine) {
        this.engine = engine;
        keyspace = engine.keyspace();
        evictor = new Evictor(keyspace);
        heap = new DataLimit(engine.memory());
        Config config = engine.config();
        Runnable apply = this::apply;
        maxMemory = config.shared().maxMemory.onChange(apply);
        policy = config.choice("maxmemory-policy", EvictionPolicy.NOEVICTION).onChange(apply);
        samples = config.integer("maxmemory-samples", 5, 1, 64);
        tenacity = config.integer("maxmemory-eviction-tenacity", 10, 0, UNLIMITED_TENACITY);
        logFactor = config.integer("lfu-log-factor", 10, 0, Integer.MAX_VALUE).onChange(apply);
        decayMinutes = config.integer("lfu-decay-time", 1, 0, Integer.MAX_VALUE).onChange(apply);
        engine.lifecycle().onStart(apply);
    }

    public static MemoryLimit install(Engine engine) {
        MemoryLimit limit = new MemoryLimit(engine);

        engine.dispatcher().measure(limit, true);
        engine.scheduler().everyTick(limit::reviewAndEvict);
        engine.scheduler().everyTick(limit::explainRefusals);
        engine.scheduler().beforeReplies(limit::reviewAfterChanges);
        engine.stats().onReset(() -> limit.evictedKeys = 0);
        engine.info().add(Info.Section.STATS, fields -> fields.add("evicted_keys", limit.evictedKeys));
        return limit;
    }

    @Override
    public void check(Session session, Command command, Args args, int flags) {
        if (command.has(Flag.DENYOOM) && ++writes % WRITES_PER_WASTE_CHECK == 0) {
            compactIfPressed();
        }
        if ((command.has(Flag.READONLY) && !leftOverLimit) || keyspace.isReplaying()) {
            return; // the primary and the log must be followed, whatever it costs
        }
        leftOverLimit = false;
        long used = keyspace.usedBytes();
        if (used <= limit()) {
            return;
        }
        boolean full;
        if (keyspace.expiry() != Keyspace.Expiry.DELETE) {
            // A replica, a paused server and an importing server may not evict. Of these, only the importing one
            // refuses writes past maxmemory.
            full = used > heapLimit || engine.admission().gate(Gate.Stage.IMPORT) != null;
        } else if (engine.dispatcher().currentSession() != null) {
            full = !canEvict(); // a script must not see keys vanish
        } else {
            full = !makeRoom(used > heapLimit + heapLimit / 16);
        }
        if (full && Flag.DENYOOM.isIn(flags)) {
            throw Errors.OUT_OF_MEMORY;
        }
    }

    @Override
    public void measured(Session session, Command command, Args args, long nanos, int replyBytes) {
        if (nanos > SLOW_NANOS) {
            reviewAfterChanges();
        }
    }

    @Override
    public boolean work(long stopAt) {
        return keyspace.expiry() == Keyspace.Expiry.DELETE && evictUntil(stopAt) && keyspace.usedBytes() > limit();
    }

    /**
     * Compacts during a command, because a burst of writes can waste space faster than the background compaction frees
     * it.
     */
    private void compactIfPressed() {
        if (keyspace.reservedBytes() > heapLimit) {
            keyspace.compactSome();
        }
    }

    private void apply() {
        evictor.forget();
        seenFailures = engine.dispatcher().memoryFailures(); // the new limit did not cause them
        keyspace.accessClock()
                .configure(
                        policy.get().order == EvictionPolicy.Order.LEAST_RECENT,
                        policy.get().order == EvictionPolicy.Order.LEAST_FREQUENT,
                        logFactor.get(),
                        decayMinutes.get());
        review();
        warnIfHeapIsTooSmall();
        engine.scheduler().start(this);
    }

    private void warnIfHeapIsTooSmall() {
        long wanted = maxMemory.get();
        if (wanted > heapLimit && wanted != warnedOf) {
            engine.log()
                    .warning("maxmemory is " + wanted + " bytes, but the JVM's heap has room for " + heapLimit
                            + ", so that limit applies. Start the JVM with " + MemoryBudget.heapOptionFor(wanted)
                            + ", or lower maxmemory.");
        }
        warnedOf = wanted;
    }

    /**
     * Logs why writes are refused. The OOM error keeps Redis's text, which blames {@code maxmemory} even if the heap is
     * the cause.
     */
    private void explainRefusals() {
        long failures = engine.dispatcher().memoryFailures();
        boolean refused = failures != seenFailures;
        seenFailures = failures;
        boolean heapApplies = maxMemory.get() == 0 || maxMemory.get() > heapLimit;
        if (refused && heapApplies && System.nanoTime() - nextExplanationAt >= 0) {
            nextExplanationAt = System.nanoTime() + EXPLANATION_INTERVAL_NANOS;
            engine.log()
                    .warning("A command was refused with OOM because the JVM's heap is too small. The data takes "
                            + keyspace.usedBytes() + " of its " + heapLimit
                            + " bytes, and a request or a reply may take "
                            + engine.sessions().maxClientBytes() + ". Start the JVM with a larger -Xmx.");
        }
    }

    private void reviewAfterChanges() {
        if (keyspace.changes() != reviewedChanges) {
            review();
        }
    }

    /** Memory can grow with no command to make room, as when an index is built. */
    private void reviewAndEvict() {
        review();
        if (leftOverLimit
                && policy.get() != EvictionPolicy.NOEVICTION
                && keyspace.usedBytes() > limit() + limit() / 32) {
            engine.scheduler().start(this);
        }
    }

    private void review() {
        reviewedChanges = keyspace.changes();
        long used = keyspace.usedBytes();
        if (used > peakBytes) {
            peakBytes = used;
            peakAt = engine.nowMillis();
        }
        heapLimit = heap.limit(used);
        leftOverLimit = used > limit();
        boolean needed = maxMemory.get() > 0
                || used > heapLimit / 2
                || (used > heapLimit / 16 && keyspace.reservedBytes() > heapLimit / 2);
        if (needed != gated) {
            gated = needed;
            engine.admission().setGate(Gate.Stage.MEMORY, needed ? this : null);
        }
    }

    private long limit() {
        return maxMemory.get() == 0 ? heapLimit : Math.min(maxMemory.get(), heapLimit);
    }

    private boolean canEvict() {
        return IntStream.range(0, keyspace.databaseCount())
                .anyMatch(i -> policy.get().candidates(keyspace.database(i)) > 0);
    }

    /** Evicts for as long as the tenacity allows, and leaves the rest to the time between requests. */
    private boolean makeRoom(boolean urgent) {
        long nanos = urgent || tenacity.get() == UNLIMITED_TENACITY
                ? Long.MAX_VALUE / 2
                : tenacity.get() * NANOS_PER_TENACITY;
        boolean possible = evictUntil(System.nanoTime() + nanos);
        if (possible && keyspace.usedBytes() > limit()) {
            engine.scheduler().start(this);
        }
        return possible;
    }

    /** Returns false if the data is over the limit and nothing may be evicted. */
    private boolean evictUntil(long stopAt) {
        for (int evicted = 1; keyspace.usedBytes() > limit(); evicted++) {
            if (!evictor.evictOne(policy.get(), samples.get())) {
                return false;
            }
            evictedKeys++;
            if (evicted % 16 == 0 && System.nanoTime() - stopAt >= 0) {
                break;
            }
        }
        return true;
    }

    public MemoryUsage usage() {
        review();
        return MemoryUsage.of(engine, peakBytes);
    }

    /** Adds the limits to the Memory section of INFO. */
    public void describe(Info.Fields fields) {
        fields.add("used_memory_peak_time", peakAt / 1000);
        // Monitoring tools divide used_memory by this, so it shows the limit that applies. Zero still means that none
        // is set.
        fields.addBytes("maxmemory", Math.min(maxMemory.get(), heapLimit));
        fields.add("maxmemory_policy", policy.text());
        fields.addBytes("maxmemory_heap", heapLimit);
    }
}
