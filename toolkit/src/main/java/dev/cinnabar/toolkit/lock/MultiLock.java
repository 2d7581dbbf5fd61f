package dev.cinnabar.toolkit.lock;

import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.async.Lazy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Several locks as one. Everyone takes them in the same order, which rules out a cycle of waiters. */
final class MultiLock extends AbstractLock {
    private final List<SingleLock> parts;

    MultiLock(LockTable table, List<SingleLock> sortedParts) {
        super(table, sortedParts.toString());
        parts = sortedParts;
    }

    @Override
    Lazy<Optional<Hold>> take(@Nullable Thread owner, Wait wait) {
        return Lazy.defer(() -> {
            List<Hold> holds = new ArrayList<>();
            return takeRest(holds, owner, wait)
                    .then(
                            all -> {
                                // The lease of a lock taken earlier can end during the wait for a later lock.
                                if (all && holds.stream().allMatch(Hold::isHeld)) {
                                    return Lazy.of(Optional.of(new Holds(table.redis, holds)));
                                }
                                return giveBack(holds)
                                        .then(done -> all && !wait.isOver() ? take(owner, wait) : LockTable.REFUSED);
                            },
                            failure -> giveBack(holds).then(done -> Lazy.failed(failure)));
        });
    }

    /** Adds to the holds, and gives whether all the parts were taken. */
    private Lazy<Boolean> takeRest(List<Hold> holds, @Nullable Thread owner, Wait wait) {
        if (holds.size() == parts.size()) {
            return Lazy.of(true);
        }
        return parts.get(holds.size()).take(owner, wait).then(hold -> {
            hold.ifPresent(holds::add);
            return hold.isPresent() ? takeRest(holds, owner, wait) : Lazy.of(false);
        });
    }

    /** Nothing ran under them, so a loss is harmless. */
    private static Lazy<Void> giveBack(List<Hold> holds) {
        return releaseAll(holds.stream().map(AbstractHold::closing).toList())
                .recover(RuntimeException.class, lost -> Lazy.done());
    }

    /** Releases all, last first, whatever happens to some, and fails if any did. */
    private static Lazy<Void> releaseAll(List<Lazy<Void>> releases) {
        return releaseFirst(releases.size(), releases, Lazy.done());
    }

    private static Lazy<Void> releaseFirst(int count, List<Lazy<Void>> releases, Lazy<Void> outcome) {
        return count == 0
                ? outcome
                : releases.get(count - 1)
                        .then(
                                done -> releaseFirst(count - 1, releases, outcome),
                                failure -> releaseFirst(count - 1, releases, Lazy.failed(failure)));
    }

    @Override
    public Optional<Hold> currentHold() {
        List<Hold> holds =
                parts.stream().flatMap(part -> part.currentHold().stream()).toList();
        return holds.size() == parts.size() ? Optional.of(new Holds(table.redis, holds)) : Optional.empty();
    }

    @Override
    public int holdCount() {
        return parts.stream().mapToInt(SingleLock::holdCount).min().orElseThrow();
    }

    @Override
    public void unlock() {
        releaseAll(parts.stream().map(SingleLock::unlocking).toList()).await();
    }

    private static final class Holds extends AbstractHold {
        private final List<Hold> holds;

        Holds(Redis redis, List<Hold> holds) {
            super(redis);
            this.holds = holds;
        }

        @Override
        public long fencingToken() {
            throw new IllegalStateException("Each of several names has a token of its own: use fencingTokens()");
        }

        @Override
        public Map<String, Long> fencingTokens() {
            Map<String, Long> tokens = new HashMap<>();
            holds.forEach(hold -> tokens.putAll(hold.fencingTokens()));
            return Map.copyOf(tokens);
        }

        @Override
        public Duration remaining() {
            return Collections.min(holds.stream().map(Hold::remaining).toList());
        }

        @Override
        public void onLost(Runnable callback) {
            AtomicBoolean told = new AtomicBoolean();
            holds.forEach(hold -> hold.onLost(() -> {
                if (told.compareAndSet(false, true)) {
                    callback.run();
                }
            }));
        }

        @Override
        public void extend(Duration lease) {
            holds.forEach(hold -> hold.extend(lease));
        }

        @Override
        Lazy<Void> closing() {
            return releaseAll(holds.stream().map(AbstractHold::closing).toList());
        }
    }
}
