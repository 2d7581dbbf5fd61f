package dev.cinnabar.spring.internal.outbox;

import dev.cinnabar.spring.internal.transaction.Transaction;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.internal.TransactionSupport;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.PriorityOrdered;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Makes one client's sends wait for Spring's transaction. */
public final class TransactionalSends implements TransactionSupport {
    private final @Nullable JdbcOutbox outbox;

    /** Gives every client in the context its support, without an outbox. */
    public static final class Installer implements BeanPostProcessor, PriorityOrdered {
        @Override
        public Object postProcessAfterInitialization(Object bean, String name) {
            if (bean instanceof Cinnabar cinnabar) {
                Slot slot = Slot.of(cinnabar.internal());
                if (slot.get() == null) {
                    slot.set(new TransactionalSends(null));
                }
            }
            return bean;
        }

        @Override
        public int getOrder() {
            return LOWEST_PRECEDENCE;
        }
    }

    TransactionalSends(@Nullable JdbcOutbox outbox) {
        this.outbox = outbox;
    }

    @Override
    public boolean isOpen() {
        return Transaction.isOpen();
    }

    @Override
    public boolean hasOutbox() {
        return outbox != null;
    }

    @Override
    public void afterCommit(Runnable action) {
        PendingSends.of(this).add(action);
    }

    @Override
    public void send(List<Outgoing> messages, Consumer<List<Outgoing>> sender) {
        // A read-only transaction cannot write a row, and has no change that the message must keep up with.
        if (outbox == null || TransactionSynchronizationManager.isCurrentTransactionReadOnly()) {
            PendingSends.of(this).add(messages, sender);
        } else {
            outbox.store(messages);
            afterCommit(outbox::relaySoon);
        }
    }

    @Override
    public boolean withdraw(String queue, String id) {
        return (isOpen() && PendingSends.of(this).withdraw(queue, id))
                || (outbox != null && outbox.withdraw(queue, id));
    }
}
