package dev.cinnabar.toolkit.lock;

import java.util.concurrent.locks.ReadWriteLock;

/**
 * Many readers or one writer. A writer that waits for readers keeps new ones out. The writer may take the read lock too,
 * and keep it after the write lock. A reader cannot take the write lock: waiting for it throws {@link IllegalStateException}.
 */
public interface DistributedReadWriteLock extends ReadWriteLock {
    @Override
    DistributedLock readLock();

    @Override
    DistributedLock writeLock();
}
