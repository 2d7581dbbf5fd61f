package dev.cinnabar.spring.internal.transaction;

import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ClassUtils;

/** A synchronization that hears of nested transactions' savepoints on Spring 6.1 too, whose interface lacks these methods. */
public interface SavepointAware extends TransactionSynchronization {
    @Override
    default void savepoint(Object savepoint) {}

    @Override
    void savepointRollback(Object savepoint);

    /** Makes the calls that Spring makes itself from 6.2 on. */
    final class OnSpring61 implements TransactionExecutionListener {
        public static final boolean IS_NEEDED =
                !ClassUtils.hasMethod(TransactionSynchronization.class, "savepoint", Object.class);

        @Override
        public void afterBegin(TransactionExecution transaction, @Nullable Throwable failure) {
            concernedBy(transaction).forEach(aware -> aware.savepoint(transaction));
        }

        @Override
        public void beforeRollback(TransactionExecution transaction) {
            concernedBy(transaction).forEach(aware -> aware.savepointRollback(transaction));
        }

        private static Stream<SavepointAware> concernedBy(TransactionExecution transaction) {
            return transaction.isNested() && TransactionSynchronizationManager.isSynchronizationActive()
                    ? TransactionSynchronizationManager.getSynchronizations().stream()
                            .filter(SavepointAware.class::isInstance)
                            .map(SavepointAware.class::cast)
                    : Stream.of();
        }
    }
}
