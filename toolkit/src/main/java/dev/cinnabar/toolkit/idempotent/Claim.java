package dev.cinnabar.toolkit.idempotent;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.cinnabar.toolkit.CinnabarException;
import dev.cinnabar.toolkit.Codec;
import dev.cinnabar.toolkit.NotConfirmedException;
import dev.cinnabar.toolkit.NotSentException;
import dev.cinnabar.toolkit.OutcomeUnknownException;
import dev.cinnabar.toolkit.internal.Confirmation;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.async.Lazy;
import dev.cinnabar.toolkit.internal.key.Key;
import dev.cinnabar.toolkit.internal.protocol.Reply;
import dev.cinnabar.toolkit.internal.protocol.Script;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An attempt that is to run the work, and its record in Redis.
 *
 * <p>The record is a hash of {@code state}, {@code owner}, {@code fingerprint} and {@code result}. While the state is
 * {@code running} it lives for the lease, so a dead process frees it. An outcome ({@code value}, {@code null}, {@code
 * unreadable} or {@code unknown}) lives for the retention. Just before a commit the state is already {@code unknown},
 * with the lease in the field {@code leaseEnd}: repeats see a running attempt, and a dead process leaves it in doubt.
 */
final class Claim<T> implements Attempt<T> {
    static final Script BEGIN = Script.beside(Claim.class, Script.NOW, "begin.lua");
    private static final Script SETTLE = Script.beside(Claim.class, Script.NOW, "settle.lua");
    private static final Logger LOG = LoggerFactory.getLogger(Claim.class);
    private static final byte[] NOTHING = {};
    private static final String FREE = "free";
    private static final long SHORTEST_RETRY_MILLIS = 100;
    private static final long LONGEST_RETRY_MILLIS = 1000;

    private final Redis redis;
    private final OperationSettings terms;
    private final String name;
    private final Codec<T> codec;
    private final Key key;
    private final String fingerprint;
    private final String id;
    private final AtomicBoolean ended = new AtomicBoolean();
    private volatile @Nullable Future<?> renewal;
    private volatile boolean committing;
    private volatile boolean commitIsNoted;

    Claim(Redis redis, OperationSettings terms, String name, Codec<T> codec, Key key, String fingerprint) {
        this.redis = redis;
        this.terms = terms;
        this.name = name;
        this.codec = codec;
        this.key = key;
        this.fingerprint = fingerprint;
        id = redis.newRequestId();
    }

    /** Gives nil if this now holds the key, and otherwise what is known of it. */
    Lazy<Reply> begin() {
        return redis.evalConfirmedLazily(
                        terms.confirmation(),
                        reply -> reply.isNil()
                                || (reply.size() > 1 && !reply.get(1).isNil()),
                        BEGIN,
                        List.of(key),
                        id,
                        fingerprint,
                        terms.leaseMillis())
                .andFinally((known, failure) -> {
                    if (failure instanceof OutcomeUnknownException) {
                        var unused = end(FREE, NOTHING);
                    } else if (known != null && known.isNil()) {
                        startRenewing();
                    }
                    return Lazy.done();
                });
    }

    private void startRenewing() {
        long period = terms.leaseMillis() / 5;
        try {
            renewal = redis.scheduler().scheduleWithFixedDelay(this::renew, period, period, MILLISECONDS);
        } catch (RejectedExecutionException e) {
            throw new NotSentException("The client is closed", e);
        }
    }

    /** A renewal takes a free key again, so none may leave after the outcome. */
    private synchronized void renew() {
        if (!ended.get()) {
            var unused = send(Confirmation.NONE, committing ? "commit" : "renew", NOTHING);
        }
    }

    private CompletableFuture<Reply> send(Confirmation confirmation, String verb, byte[] result) {
        return redis.evalConfirmedAsync(
                confirmation,
                Reply::asBoolean,
                SETTLE,
                List.of(key),
                id,
                verb,
                fingerprint,
                result,
                terms.leaseMillis(),
                terms.retentionMillis());
    }

    @Override
    public boolean isRepeat() {
        return false;
    }

    @Override
    public @Nullable T result() {
        throw new IllegalStateException("This attempt is no repeat: run the work");
    }

    @Override
    public void beforeCommit() {
        if (ended.get()) {
            throw new IllegalStateException("This attempt has ended");
        } else if (commitIsNoted) {
            return;
        }
        committing = true;
        try {
            commitIsNoted = Redis.await(() -> send(terms.confirmation(), "commit", NOTHING))
                    .asBoolean();
        } catch (CinnabarException e) {
            // A rollback would repeat what the work did outside its transaction, for an outage that is usually brief.
            LOG.warn("Could not note that '{}' is committing: {}", name, e.getMessage());
            return;
        }
        if (!commitIsNoted) {
            throw new InProgressException(name);
        }
    }

    @Override
    public void complete(@Nullable T result) {
        completing(result).await();
    }

    @Override
    public CompletionStage<Void> completeAsync(@Nullable T result) {
        return redis.start(completing(result));
    }

    Lazy<Void> completing(@Nullable T result) {
        return Lazy.defer(() -> Lazy.of(result == null ? NOTHING : codec.encode(result)))
                .then(
                        stored -> ending(result == null ? "null" : "value", stored)
                                .then(this::requireConfirmed),
                        unreadable -> ending("unreadable", NOTHING).then(ended -> Lazy.failed(unreadable)));
    }

    /** Unless the user asked for more, the work's own outcome matters more than a failure to record it at once. */
    private Lazy<Void> requireConfirmed(Optional<Throwable> failure) {
        if (failure.isPresent() && terms.confirmation().replicas() > 0) {
            throw failure.get().getCause() instanceof NotConfirmedException tooFew
                    ? tooFew
                    : new NotConfirmedException(0, terms.confirmation().replicas(), failure.get());
        }
        return Lazy.done();
    }

    @Override
    public void release() {
        releasing().await();
    }

    @Override
    public CompletionStage<Void> releaseAsync() {
        return redis.start(releasing());
    }

    Lazy<Void> releasing() {
        return ending(FREE, NOTHING).then(failure -> Lazy.done());
    }

    @Override
    public void abandon() {
        abandoning().await();
    }

    @Override
    public CompletionStage<Void> abandonAsync() {
        return redis.start(abandoning());
    }

    Lazy<Void> abandoning() {
        LOG.warn("It is not known whether '{}' took effect, so it will not run again while Redis has {}", name, key);
        return ending("unknown", NOTHING).then(failure -> Lazy.done());
    }

    private Lazy<Optional<Throwable>> ending(String verb, byte[] result) {
        return Redis.lazily(() -> end(verb, result));
    }

    /** The future is the first try's, and holds its failure. */
    private synchronized CompletableFuture<Optional<Throwable>> end(String verb, byte[] result) {
        if (!ended.compareAndSet(false, true)) {
            throw new IllegalStateException("This attempt has ended");
        }
        if (renewal != null) {
            renewal.cancel(false);
        }
        return new Outcome(verb, result).storeEventually();
    }

    /** The outcome is sent again until Redis has it or the key would have expired. */
    private final class Outcome implements PendingOutcomes.Retry {
        private final PendingOutcomes pendingOutcomes = PendingOutcomes.of(redis);
        private final long sinceNanos = System.nanoTime();
        private final String verb;
        private final byte[] result;
        private volatile boolean stored;

        Outcome(String verb, byte[] result) {
            this.verb = verb;
            this.result = result;
        }

        @Override
        public CompletableFuture<Optional<Throwable>> get() {
            return send(verb.equals(FREE) ? Confirmation.NONE : terms.confirmation(), verb, result)
                    .thenAccept(reply -> {
                        stored = true;
                        pendingOutcomes.remove(key, this);
                        if (!reply.asBoolean() && !verb.equals(FREE)) {
                            LOG.warn("'{}' lost its lease, and has run twice with one key", name);
                        }
                    })
                    .handle((done, failure) -> Optional.ofNullable(failure));
        }

        CompletableFuture<Optional<Throwable>> storeEventually() {
            return get().thenApply(failure -> {
                failure.ifPresent(this::retryLater);
                return failure;
            });
        }

        private void retryLater(Throwable failure) {
            long elapsedMillis = NANOSECONDS.toMillis(System.nanoTime() - sinceNanos);
            long mattersMillis = terms.leaseMillis() + (verb.equals(FREE) && !committing ? 0 : terms.retentionMillis());
            long pause = Math.max(SHORTEST_RETRY_MILLIS, Math.min(elapsedMillis / 10, LONGEST_RETRY_MILLIS));
            try {
                if (elapsedMillis < mattersMillis) {
                    pendingOutcomes.add(key, this);
                    var unused = redis.scheduler().schedule(this::retry, pause, MILLISECONDS);
                    return;
                }
            } catch (RejectedExecutionException clientClosed) {
                failure.addSuppressed(clientClosed);
            }
            pendingOutcomes.remove(key, this);
            LOG.warn("Could not record the outcome of '{}'", name, failure);
        }

        private void retry() {
            if (stored) {
                pendingOutcomes.remove(key, this);
            } else {
                var unused = storeEventually();
            }
        }
    }
}
