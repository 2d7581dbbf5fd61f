package dev.cinnabar.toolkit.lock;

import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.async.Lazy;
import dev.cinnabar.toolkit.internal.connection.Subscription;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The server's side of one kind of hold. Each attempt has an id of its own, so a late command cannot touch a later hold. */
interface Claim {
    long NOT_HELD = 0;
    long RELEASED = 1;
    long RELEASED_TO_WAITERS = 2;

    /** Equal for the claims whose callers queue together. */
    Object identity();

    LeaseSettings terms();

    /** Returns a rising grant number, which is positive, or else minus the milliseconds that the obstacle may last. */
    Lazy<Long> acquire(String id, boolean willWait);

    /** Makes the hold last at least so long, and returns a positive number, or {@link #NOT_HELD}. */
    CompletableFuture<Long> renew(String id, long leaseMillis);

    /** Returns one of this interface's constants. */
    CompletableFuture<Long> release(String id);

    default Lazy<Long> releaseLazily(String id) {
        return Redis.lazily(() -> release(id));
    }

    /** Tells the listener of releases, or returns null if waiters must poll. */
    @Nullable
    Subscription subscribe(Subscription.Listener listener);

    /** Undoes what waiting has left on the server. */
    default Lazy<?> stopWaiting() {
        return Lazy.done();
    }

    /** Whether a grant may go from one holder to the next without the server. */
    default boolean canPassLocally() {
        return false;
    }
}
