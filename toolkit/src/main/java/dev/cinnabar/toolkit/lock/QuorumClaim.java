package dev.cinnabar.toolkit.lock;

import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.async.Lazy;
import dev.cinnabar.toolkit.internal.connection.Subscription;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One holder, on a majority of independent servers. Each step ends as soon as its outcome is certain.
 *
 * <p>The grant number is the largest that the majority gave, and is written back to a majority before it is used. The
 * next holder's majority shares a server with that one, so its number is larger even if the servers' clocks differ.
 */
record QuorumClaim(Object identity, List<ExclusiveClaim> members, LeaseSettings terms) implements Claim {
    @Override
    public Lazy<Long> acquire(String id, boolean willWait) {
        return Redis.lazily(() -> vote(member -> member.acquireAsync(id)))
                .then(grant -> grant <= 0
                        ? Lazy.of(refusal())
                        : Redis.lazily(() -> vote(member -> member.raiseGrant(id, grant)))
                                .map(raised -> raised > 0 ? grant : refusal()))
                .andFinally((grant, failure) -> {
                    if (grant == null || grant <= 0) {
                        var unused = release(id);
                    }
                    return Lazy.done();
                });
    }

    /** The pause is random, so that rivals who split the vote do not meet again. */
    private static long refusal() {
        return -ThreadLocalRandom.current().nextLong(10, 60);
    }

    @Override
    public CompletableFuture<Long> renew(String id, long leaseMillis) {
        return vote(member -> member.renew(id, leaseMillis));
    }

    @Override
    public CompletableFuture<Long> release(String id) {
        return vote(member -> member.release(id));
    }

    @Override
    public @Nullable Subscription subscribe(Subscription.Listener listener) {
        return null;
    }

    private CompletableFuture<Long> vote(Function<ExclusiveClaim, CompletableFuture<Long>> question) {
        Ballot ballot = new Ballot(members.size());
        for (ExclusiveClaim member : members) {
            var unused = question.apply(member).whenComplete(ballot::count);
        }
        return ballot.outcome;
    }

    /** Gives the largest reply of a majority of ayes, zero if the noes rule that out, or else a server's failure. */
    private static final class Ballot {
        final CompletableFuture<Long> outcome = new CompletableFuture<>();
        private final int voters;
        private int ayes;
        private int noes;
        private int absent;
        private long largest;
        private @Nullable Throwable lastFailure;

        Ballot(int voters) {
            this.voters = voters;
        }

        synchronized void count(@Nullable Long reply, @Nullable Throwable failure) {
            if (reply == null) {
                absent++;
                lastFailure = failure;
            } else if (reply > 0) {
                ayes++;
                largest = Math.max(largest, reply);
            } else {
                noes++;
            }
            int majority = voters / 2 + 1;
            if (ayes >= majority) {
                outcome.complete(largest);
            } else if (noes > voters - majority) {
                outcome.complete(NOT_HELD);
            } else if (absent > voters - majority || ayes + noes + absent == voters) {
                outcome.completeExceptionally(lastFailure);
            }
        }
    }
}
