package dev.cinnabar.toolkit.job;

import dev.cinnabar.toolkit.CinnabarException;
import dev.cinnabar.toolkit.NotSentException;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.WorkSource;
import dev.cinnabar.toolkit.internal.async.Threads;
import dev.cinnabar.toolkit.internal.base.Registration;
import dev.cinnabar.toolkit.lock.DistributedLock;
import dev.cinnabar.toolkit.lock.Hold;
import dev.cinnabar.toolkit.lock.LockLostException;
import java.time.Duration;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A thread that waits for a lock, and leads while it holds it. */
final class LockCandidate implements Candidate, WorkSource {
    private static final Logger LOG = LoggerFactory.getLogger(LockCandidate.class);
    private static final long PAUSE_NANOS = Duration.ofSeconds(1).toNanos();
    private static final long GRACE_NANOS = Duration.ofSeconds(30).toNanos();

    private final Redis redis;
    private final String name;
    private final DistributedLock lock;
    private final LongConsumer onElected;
    private final Runnable onRevoked;
    private final Thread thread;
    private final CompletableFuture<Boolean> withdrawn = new CompletableFuture<>();
    private final CompletableFuture<Boolean> ended = new CompletableFuture<>();
    private volatile @Nullable Hold term;

    /** Keeps interrupts away from onRevoked. Guarded by this. */
    private boolean revoking;

    /** The latest term's, until that is interrupted. Guarded by this. */
    private @Nullable CompletableFuture<Boolean> onElectedReturned;

    private final Object inOnRevoked = new Object();

    LockCandidate(Redis redis, String name, DistributedLock lock, LongConsumer onElected, Runnable onRevoked) {
        this.redis = redis;
        this.name = name;
        this.lock = lock;
        this.onElected = onElected;
        this.onRevoked = onRevoked;
        thread = new Thread(this::stand, "cinnabar-leader-" + name);
        thread.setDaemon(true);
    }

    Candidate start() {
        if (redis.isStopping()) {
            throw new NotSentException("The client is closed", null);
        }
        Registration registration = redis.addWorkSource(this);
        var unused = ended.thenRun(registration::cancel);
        thread.start();
        return this;
    }

    private void stand() {
        boolean failing = false;
        try {
            while (!withdrawn.isDone() && !redis.isStopping()) {
                try (Hold hold = lock.acquire()) {
                    failing = false;
                    lead(hold);
                } catch (InterruptedException | LockLostException e) {
                    LOG.debug("A wait or a term in election {} has ended", name, e);
                } catch (CinnabarException e) {
                    if (!failing) {
                        LOG.warn("The candidate in election {} is waiting for Redis: {}", name, e.getMessage());
                    }
                    failing = true;
                }
                // The pause lets another instance win, and keeps a failing callback from running in a tight loop.
                Threads.awaitUpTo(withdrawn, PAUSE_NANOS);
            }
        } finally {
            ended.complete(true);
        }
    }

    private void lead(Hold hold) {
        CompletableFuture<Boolean> lost = new CompletableFuture<>();
        CompletableFuture<Boolean> returned = new CompletableFuture<>();
        synchronized (this) {
            if (withdrawn.isDone()) {
                return;
            }
            term = hold;
            onElectedReturned = returned;
        }
        hold.onLost(() -> {
            lost.complete(true);
            interruptIfIn(hold);
        });
        try {
            try {
                onElected.accept(hold.fencingToken());
            } finally {
                returned.complete(true);
            }
            synchronized (this) {
                while (!lost.isDone() && !withdrawn.isDone()) {
                    wait();
                }
            }
        } catch (InterruptedException e) {
            LOG.debug("The term in election {} is over", name, e);
        } catch (Throwable e) { // Kotlin throws checked exceptions too.
            if (!lost.isDone() && !withdrawn.isDone()) {
                LOG.warn("The leader of election {} failed, and resigns", name, e);
            }
        }
        revoke();
    }

    private void revoke() {
        synchronized (this) {
            term = null;
            revoking = true;
        }
        Thread.interrupted();
        runOnRevoked();
        synchronized (this) {
            revoking = false;
        }
    }

    private void runOnRevoked() {
        synchronized (inOnRevoked) {
            try {
                onRevoked.run();
            } catch (Throwable e) {
                LOG.warn("The callback for the end of a term in election {} failed", name, e);
            }
        }
    }

    private synchronized void interruptIfIn(Hold hold) {
        if (hold.equals(term)) {
            interrupt();
        }
    }

    /** Work that ignores interrupts, as in a socket's read, would go on beside the next leader unless it is told. */
    private synchronized void interrupt() {
        thread.interrupt();
        CompletableFuture<Boolean> returned = onElectedReturned;
        onElectedReturned = null;
        if (returned != null && !returned.isDone()) {
            Thread notifier = new Thread(() -> revokeUnless(returned), thread.getName() + "-revoked");
            notifier.setDaemon(true);
            notifier.start();
        }
    }

    /** The usual call still follows, since onElected may be starting the very work that this one is meant to stop. */
    private void revokeUnless(CompletableFuture<Boolean> returned) {
        Threads.awaitUpTo(returned, PAUSE_NANOS);
        synchronized (inOnRevoked) {
            if (!returned.isDone()) {
                runOnRevoked();
            }
        }
    }

    @Override
    public OptionalLong fencingToken() {
        Hold hold = term;
        return hold != null && hold.isHeld() ? OptionalLong.of(hold.fencingToken()) : OptionalLong.empty();
    }

    @Override
    public synchronized void stop() {
        if (withdrawn.complete(true) && !revoking) {
            interrupt();
        }
    }

    @Override
    public void awaitHandlers(long limitNanos) {
        boolean inCallback = thread.equals(Thread.currentThread()) || Thread.holdsLock(inOnRevoked);
        if (!inCallback && !Threads.awaitUpTo(ended, Math.min(limitNanos, GRACE_NANOS))) {
            thread.interrupt();
        }
    }

    @Override
    public void close() {
        stop();
        awaitHandlers(GRACE_NANOS);
    }
}
