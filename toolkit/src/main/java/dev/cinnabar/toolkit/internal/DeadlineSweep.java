package dev.cinnabar.toolkit.internal;

import dev.cinnabar.toolkit.internal.connection.Deadlines;
import dev.cinnabar.toolkit.internal.key.Key;
import dev.cinnabar.toolkit.internal.key.SlotKeys;
import dev.cinnabar.toolkit.internal.protocol.Script;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLongArray;
import org.jspecify.annotations.Nullable;

/** Frees the memory of keys whose stored {@link Deadlines} have passed, and that nobody asks for. */
final class DeadlineSweep implements Runnable {
    private static final Script OVERDUE = Script.beside(DeadlineSweep.class, Script.NOW, "overdue.lua");
    private static final int KEYS_PER_CALL = 500;
    private static final int SLOTS_PER_SWEEP = 1024;

    /** Each sweep also visits so many slots in rotation, to find the keys of clients that have stopped. */
    private static final int SLOTS_PER_PATROL = 32;

    private final Redis redis;
    private final Deadlines deadlines;
    private long ageMillis;
    private @Nullable Long firstSweepNanos;
    private boolean marked;
    private int nextSlot;
    private int nextPatrolSlot = ThreadLocalRandom.current().nextInt(SlotKeys.SLOTS);

    DeadlineSweep(Redis redis, Deadlines deadlines) {
        this.redis = redis;
        this.deadlines = deadlines;
    }

    /** Deletes overdue keys in the slots whose turn has come. It must not run twice at once. */
    @Override
    public void run() {
        if (firstSweepNanos == null) {
            firstSweepNanos = redis.nanoTime();
        }
        ageMillis = Math.max(0, (redis.nanoTime() - firstSweepNanos) / 1_000_000);
        AtomicLongArray visits = deadlines.visits();
        for (int count = 0; count < SLOTS_PER_PATROL; count++) {
            visits.set(nextPatrolSlot, 0);
            nextPatrolSlot = (nextPatrolSlot + 1) % SlotKeys.SLOTS;
        }
        List<CompletableFuture<?>> steps = new ArrayList<>();
        for (int seen = 0; seen < SlotKeys.SLOTS && steps.size() < SLOTS_PER_SWEEP; seen++) {
            int slot = nextSlot;
            nextSlot = (slot + 1) % SlotKeys.SLOTS;
            if (visits.get(slot) <= ageMillis) {
                visits.set(slot, Deadlines.NEVER);
                steps.add(visit(slot, ageMillis).whenComplete((ignored, failure) -> {
                    if (failure != null) {
                        visits.set(slot, 0);
                    }
                }));
            }
        }
        if (!marked) {
            redis.call("SET", deadlines.marker, "");
            marked = true;
        }
        Redis.await(CompletableFuture.allOf(steps.toArray(CompletableFuture<?>[]::new)));
    }

    private CompletableFuture<Void> visit(int slot, long age) {
        Key index = deadlines.indexOf(slot);
        return redis.evalAsync(OVERDUE, index, KEYS_PER_CALL).thenCompose(reply -> {
            List<Key> keys = new ArrayList<>();
            reply.get(0).asStrings().forEach(name -> keys.add(Key.raw(name)));
            boolean more = keys.size() == KEYS_PER_CALL;
            if (!more && !reply.get(1).isNil()) {
                deadlines.visits().accumulateAndGet(slot, age + reply.get(1).asLong(), Math::min);
            }
            if (keys.isEmpty()) {
                return CompletableFuture.completedFuture(null);
            }
            keys.add(index);
            return redis.evalAsync(Script.NOTHING.storingDeadlines(), keys)
                    .thenCompose(deleted -> more ? visit(slot, age) : CompletableFuture.completedFuture(null));
        });
    }
}
