package dev.cinnabar.toolkit.lock;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A reentrant lock of one name. Re-entry is counted here, and never reaches the server. */
class SingleLock extends AbstractLock {
    final LockTable table;
    private final Claim claim;

    SingleLock(LockTable table, String name, Claim claim) {
        super(name);
        this.table = table;
        this.claim = claim;
    }

    /** Acquires for a thread that does not hold the lock. */
    @Nullable
    Holder takeAfresh(Wait wait) throws InterruptedException {
        return table.takeExclusive(name, claim, wait);
    }

    final @Nullable Holder holder() {
        return table.heldByThisThread(claim);
    }

    @Override
    final @Nullable Hold take(Wait wait) throws InterruptedException {
        Holder holder = holder();
        if (holder != null) {
            holder.reenter();
        } else {
            holder = takeAfresh(wait);
        }
        return holder == null ? null : holder.newHandle();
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
        Holder holder = holder();
        if (holder == null) {
            throw new IllegalMonitorStateException("This thread does not hold '" + name + "', or has lost it");
        }
        try {
            holder.exit();
        } catch (LockLostException e) {
            IllegalMonitorStateException lost = new IllegalMonitorStateException(e.getMessage());
            lost.initCause(e);
            throw lost;
        }
    }
}
