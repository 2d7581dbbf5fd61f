package dev.cinnabar.toolkit.lock;

import dev.cinnabar.toolkit.internal.async.Lazy;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A reentrant lock of one name. Re-entry is counted here, and never reaches the server. */
class SingleLock extends AbstractLock {
    private final Claim claim;

    SingleLock(LockTable table, String name, Claim claim) {
        super(table, name);
        this.claim = claim;
    }

    /** Acquires for an owner that does not hold the lock. */
    Lazy<Optional<Hold>> takeAfresh(@Nullable Thread owner, Wait wait) {
        return table.takeExclusive(name, claim, owner, wait);
    }

    final @Nullable Holder holder(@Nullable Thread owner) {
        return owner == null ? null : table.heldBy(owner, claim);
    }

    private @Nullable Holder holder() {
        return holder(Thread.currentThread());
    }

    @Override
    final Lazy<Optional<Hold>> take(@Nullable Thread owner, Wait wait) {
        return Lazy.defer(() -> {
            Holder holder = holder(owner);
            if (holder == null) {
                return takeAfresh(owner, wait);
            }
            holder.reenter();
            return Lazy.of(Optional.of(holder.newHandle()));
        });
    }

    @Override
    public final Optional<Hold> currentHold() {
        return Optional.ofNullable(holder()).map(Holder::newHandle);
    }

    @Override
    public final int holdCount() {
        Holder holder = holder();
        return holder == null ? 0 : holder.depth();
    }

    @Override
    public final void unlock() {
        unlocking().await();
    }

    /** For the blocking runner only, since it asks for the current thread. */
    final Lazy<Void> unlocking() {
        return Lazy.defer(() -> {
                    Holder holder = table.lastKnownHolder(Thread.currentThread(), claim);
                    if (holder == null) {
                        throw new IllegalMonitorStateException(
                                "This thread does not hold '" + name + "', or has lost it");
                    }
                    return holder.exit();
                })
                .recover(
                        LockLostException.class,
                        lost -> Lazy.failed(new IllegalMonitorStateException(lost.getMessage()).initCause(lost)));
    }
}
