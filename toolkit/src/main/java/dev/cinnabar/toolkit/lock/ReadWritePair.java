package dev.cinnabar.toolkit.lock;

import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.async.Lazy;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The two sides of a read-write lock, each of which must know whether the thread holds the other. */
final class ReadWritePair implements DistributedReadWriteLock {
    private final SingleLock read;
    private final SingleLock write;

    ReadWritePair(LockTable locks, String lockName, Redis redis, LeaseSettings terms) {
        Claim reading = SharedClaim.read(redis, lockName, terms, "");
        read = new SingleLock(locks, lockName, reading) {
            @Override
            Lazy<Optional<Hold>> takeAfresh(@Nullable Thread owner, Wait wait) {
                Holder writer = write.holder(owner);
                return writer == null
                        ? table.takeShared(name, reading, owner, wait)
                        : table.takeWithoutQueueing(
                                name, SharedClaim.read(redis, name, terms, writer.lease.id), owner, wait);
            }
        };
        write = new SingleLock(locks, lockName, SharedClaim.write(redis, lockName, terms)) {
            @Override
            Lazy<Optional<Hold>> takeAfresh(@Nullable Thread owner, Wait wait) {
                if (read.holder(owner) == null) {
                    return super.takeAfresh(owner, wait);
                }
                if (wait.isOver()) {
                    return LockTable.REFUSED;
                }
                throw new IllegalStateException(
                        "This thread would wait for itself: release the read lock of '" + name + "' first");
            }
        };
    }

    @Override
    public DistributedLock readLock() {
        return read;
    }

    @Override
    public DistributedLock writeLock() {
        return write;
    }
}
