package dev.cinnabar.toolkit.job;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.lock.Locks;
import java.time.Duration;
import java.util.function.LongConsumer;

/**
 * The settings with which this instance stands in an election. Start from {@code Cinnabar.leaderElection}. The leader is
 * whoever holds the lock {@code leader:<name>}. The callbacks take turns on the candidate's own thread.
 */
public final class LeaderElection {
    private final Redis redis;
    private final String name;
    private Locks locks;
    private LongConsumer onElected = token -> {};
    private Runnable onRevoked = () -> {};

    /** For the toolkit itself: applications call {@code Cinnabar.leaderElection}. */
    public LeaderElection(Redis client, String name) {
        redis = client;
        this.name = requireNonNull(name, "name");
        locks = Locks.of(client).withRenewedLease(Duration.ofSeconds(10));
    }

    /** How long after a leader dies another takes over. The default is 10 seconds. */
    public LeaderElection lease(Duration lease) {
        locks = locks.withRenewedLease(lease);
        return this;
    }

    /** As {@link Locks#confirmedBy}, so that a failover does not make a second leader. */
    public LeaderElection confirmedBy(int replicas, Duration wait) {
        locks = locks.confirmedBy(replicas, wait);
        return this;
    }

    /**
     * Is given the fencing token at the start of each term. It may return at once, or work until it is interrupted at
     * the term's end. If it throws, this instance resigns and stands again a second later.
     */
    public LeaderElection onElected(LongConsumer callback) {
        onElected = requireNonNull(callback, "callback");
        return this;
    }

    /**
     * Runs at the end of each term: before a resignation, or when the lease ends, whether or not Redis answers. If
     * {@link #onElected} is still working a second after its interrupt, this also runs then, on another thread, so that
     * it can stop that work.
     */
    public LeaderElection onRevoked(Runnable callback) {
        onRevoked = requireNonNull(callback, "callback");
        return this;
    }

    /** Stands for election in the background, and again after each term, until the result or its client is closed. */
    public Candidate start() {
        return new LockCandidate(redis, name, locks.lock("leader:" + name), onElected, onRevoked).start();
    }
}
