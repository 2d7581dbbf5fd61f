package dev.cinnabar.toolkit.lock;

import dev.cinnabar.toolkit.internal.Redis;
import org.jspecify.annotations.Nullable;

/** The two sides of a read-write lock, each of which must know whether the thread holds the other. */
final class ReadWritePair implements DistributedReadWriteLock {
    private final SingleLock read;
    private final SingleLock write;

    ReadWritePair(LockTable locks, String lockName, Redis redis, Terms terms) {
        Claim reading = SharedClaim.read(redis, lockName, terms, "");
        read = new SingleLock(locks, lockName, reading) {
            @Override
            @Nullable
            Holder takeAfresh(Wait wait) throws InterruptedException {
                Holder writer = write.holder();
                Claim claim = writer == null ? reading : SharedClaim.read(redis, name, terms, writer.lease.id);
                return writer == null
                        ? table.takeShared(name, claim, Thread.currentThread(), wait)
                        : table.takeWithoutQueueing(name, claim, Thread.currentThread(), wait);
            }
        };
        write = new SingleLock(locks, lockName, SharedClaim.write(redis, lockName, terms)) {
            @Override
            @Nullable
            Holder takeAfresh(Wait wait) throws InterruptedException {
                if (read.holder() == null) {
                    return super.takeAfresh(wait);
                }
                if (wait.isOver()) {
                    return null;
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
