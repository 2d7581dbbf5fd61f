package dev.cinnabar.toolkit.lock;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.cinnabar.toolkit.CinnabarException;
import dev.cinnabar.toolkit.internal.async.Lazy;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledFuture;
import org.jspecify.annotations.Nullable;

/**
 * One grant from the server, as this process knows it. Its time is counted from before each request left, less an
 * allowance for clock drift, so it ends here before it ends on the server. Once it has ended, no late reply revives it.
 */
final class Lease {
    private static final int TOKENS_PER_GRANT = 1000;
    private static final long MAX_PASSING_NANOS = MILLISECONDS.toNanos(10);

    final Claim claim;
    final String id;
    private final Watchdog watchdog;
    private final long grant;
    private final long askedNanos;
    private volatile long validUntilNanos;
    private volatile boolean ended;

    // Guarded by this.
    private int tokensUsed;
    private @Nullable Holder holder;
    private @Nullable ScheduledFuture<?> timer;

    Lease(Watchdog watchdog, Claim claim, String id, long grant, long askedNanos) {
        this.watchdog = watchdog;
        this.claim = claim;
        this.id = id;
        this.grant = grant;
        this.askedNanos = askedNanos;
        validUntilNanos = validUntil(askedNanos, claim.terms().leaseMillis());
    }

    private static long validUntil(long askedNanos, long leaseMillis) {
        return askedNanos + MILLISECONDS.toNanos(leaseMillis - leaseMillis / 100 - 2);
    }

    long remainingNanos() {
        if (ended) {
            return 0;
        }
        long remaining = validUntilNanos - watchdog.nanoTime();
        if (remaining <= 0) {
            lose();
        }
        return Math.max(0, remaining);
    }

    long grant() {
        return grant;
    }

    synchronized @Nullable Holder holder() {
        return holder;
    }

    synchronized long nextToken() {
        return grant * TOKENS_PER_GRANT + tokensUsed++;
    }

    /** Only a recent grant passes to another thread, so that other processes get their turn and a fixed lease is nearly whole. */
    synchronized boolean canPass() {
        return !ended
                && claim.canPassLocally()
                && tokensUsed < TOKENS_PER_GRANT
                && watchdog.nanoTime() - askedNanos
                        < Math.min(MAX_PASSING_NANOS, claim.terms().leaseNanos() / 100);
    }

    /** Sets who is told of a loss, or nobody. Returns false, and changes nothing, if the lease has ended. */
    boolean assign(@Nullable Holder next) {
        if (remainingNanos() == 0) {
            return false;
        }
        synchronized (this) {
            if (!ended) {
                holder = next;
            }
            return !ended;
        }
    }

    /** Asks the server for more time. With zero, it only asks whether the server still knows the hold. */
    CompletableFuture<Long> renew(long leaseMillis) {
        long asked = watchdog.nanoTime();
        return claim.renew(id, leaseMillis).thenApply(reply -> {
            if (reply == Claim.NOT_HELD) {
                lose();
            } else if (remainingNanos() > 0) {
                lengthen(validUntil(asked, leaseMillis));
            }
            return reply;
        });
    }

    private synchronized void lengthen(long untilNanos) {
        if (untilNanos - validUntilNanos > 0) {
            validUntilNanos = untilNanos;
        }
    }

    /** Renews once a third of the lease is used, again and again until that succeeds, and notices the end. */
    void tick() {
        long remaining = remainingNanos();
        LeaseSettings terms = claim.terms();
        long delay = remaining;
        if (remaining > 0 && terms.renewed()) {
            if (isOrphaned()) {
                releaseSoon();
                return;
            }
            delay = remaining - terms.leaseNanos() * 2 / 3;
            if (delay <= 0) {
                var unused = renew(terms.leaseMillis());
                delay = Math.min(remaining, terms.leaseNanos() / 10);
            }
        }
        synchronized (this) {
            if (!ended) {
                timer = watchdog.after(delay, this::tick);
            }
        }
    }

    private synchronized boolean isOrphaned() {
        return holder != null && holder.thread != null && !holder.thread.isAlive();
    }

    /** Stops renewing, then tells the server. Gives its reply, or {@link Claim#RELEASED} if there is none. */
    Lazy<Long> release() {
        return Lazy.defer(() -> {
                    end();
                    return claim.releaseLazily(id);
                })
                .recover(CinnabarException.class, failure -> {
                    watchdog.releaseEventually(claim, id, validUntilNanos);
                    return Lazy.of(Claim.RELEASED);
                });
    }

    /** Releases without waiting, for a lease that nobody is using. */
    void releaseSoon() {
        lose();
        watchdog.releaseEventually(claim, id, validUntilNanos);
    }

    void lose() {
        Holder loser = end();
        if (loser != null) {
            loser.lost();
        }
    }

    /** Returns the holder to the first caller only. */
    private synchronized @Nullable Holder end() {
        Holder last = holder;
        holder = null;
        ended = true;
        if (timer != null) {
            timer.cancel(false);
        }
        watchdog.forget(this);
        return last;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return this == other;
    }

    /** An object's first identity hash takes a call into the JVM. */
    @Override
    public int hashCode() {
        return Long.hashCode(askedNanos + grant);
    }
}
