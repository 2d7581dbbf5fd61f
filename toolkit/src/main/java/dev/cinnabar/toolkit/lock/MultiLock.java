package dev.cinnabar.toolkit.lock;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Several locks as one. Everyone takes them in the same order, which rules out a cycle of waiters. */
final class MultiLock extends AbstractLock {
    private final List<SingleLock> parts;

    MultiLock(List<SingleLock> sortedParts) {
        super(sortedParts.toString());
        parts = sortedParts;
    }

    @Override
    @Nullable
    Hold take(Wait wait) throws InterruptedException {
        do {
            List<Hold> holds = new ArrayList<>();
            boolean complete = false;
            try {
                for (SingleLock part : parts) {
                    Hold hold = part.take(wait);
                    if (hold == null) {
                        return null;
                    }
                    holds.add(hold);
                }
                // An early lease can end during the wait for a later one.
                complete = holds.stream().allMatch(Hold::isHeld);
                if (complete) {
                    return new Holds(holds);
                }
            } finally {
                if (!complete) {
                    var unused = releaseEach(holds, Hold::close); // Nothing ran under them, so a loss is harmless.
                }
            }
        } while (!wait.isOver());
        return null;
    }

    /** Releases all, last first, whatever happens to some, and returns the first failure. */
    private static <T> @Nullable RuntimeException releaseEach(List<T> items, Consumer<T> release) {
        RuntimeException first = null;
        for (int index = items.size() - 1; index >= 0; index--) {
            try {
                release.accept(items.get(index));
            } catch (RuntimeException e) {
                first = first == null ? e : first;
            }
        }
        return first;
    }

    private static <T> void releaseAll(List<T> items, Consumer<T> release) {
        RuntimeException failure = releaseEach(items, release);
        if (failure != null) {
            throw failure;
        }
    }

    @Override
    public Optional<Hold> currentHold() {
        List<Hold> holds =
                parts.stream().flatMap(part -> part.currentHold().stream()).toList();
        return holds.size() == parts.size() ? Optional.of(new Holds(holds)) : Optional.empty();
    }

    @Override
    public int holdCount() {
        return parts.stream().mapToInt(SingleLock::holdCount).min().orElseThrow();
    }

    @Override
    public void unlock() {
        releaseAll(parts, SingleLock::unlock);
    }

    private record Holds(List<Hold> holds) implements Hold {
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
        public void close() {
            releaseAll(holds, Hold::close);
        }
    }
}
