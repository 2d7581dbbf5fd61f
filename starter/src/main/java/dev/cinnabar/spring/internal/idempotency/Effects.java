package dev.cinnabar.spring.internal.idempotency;

import dev.cinnabar.spring.internal.transaction.SavepointAware;
import dev.cinnabar.spring.internal.transaction.Transaction;
import dev.cinnabar.toolkit.idempotent.Attempt;
import dev.cinnabar.toolkit.lock.LockLostException;
import java.io.IOException;
import java.sql.SQLException;
import java.sql.SQLRecoverableException;
import java.sql.SQLTimeoutException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Works out whether one call of an idempotent method took effect. What the call throws does not tell: a lock or a
 * callback can fail after the commit, a checked exception commits, and a rollback need not throw.
 *
 * <p>So it watches whether the method's body returned, the transaction that the body ran in (its own or its caller's),
 * and every other transaction that began during the call. Read-only ones do not count. It belongs to the calling thread.
 *
 * <ul>
 *   <li>{@link Outcome#DONE}: the body returned, and its transaction, if it had one, committed.
 *   <li>{@link Outcome#UNDONE}: otherwise, if no transaction committed or may have.
 *   <li>{@link Outcome#IN_DOUBT}: all else.
 * </ul>
 */
public final class Effects {
    private static final ThreadLocal<Effects> CURRENT = new ThreadLocal<>();

    enum Outcome {
        DONE,
        UNDONE,
        IN_DOUBT
    }

    private final @Nullable Effects caller = CURRENT.get();
    private final Attempt<?> attempt;

    /** The transaction that began last outside the body, which is the method's own. */
    private @Nullable Watch own;

    /** The transaction that the body last ran in. */
    private @Nullable Watch main;

    private boolean inBody;
    private boolean returned;
    private @Nullable Object result;
    private boolean mayHaveCommitted;
    private boolean commitFailed;
    private boolean lastRolledBack;
    private @Nullable Consumer<Outcome> waiter;

    Effects(Attempt<?> attempt) {
        this.attempt = attempt;
    }

    /** Runs everything between the idempotency guard and the method, and the method. */
    @Nullable
    Object watch(MethodInterceptor next, MethodInvocation call) throws Throwable {
        CURRENT.set(this);
        try {
            Object value = next.invoke(call);
            if (!returned && main == null && own == null) {
                main = watchOpenTransaction(); // The body was not seen, as when a cache answered for it.
            }
            returned = true;
            result = value;
            return value;
        } catch (Throwable e) {
            // A lock reports its loss after the work under it, unless it had that work's transaction roll back.
            mayHaveCommitted |= (e instanceof LockLostException && !lastRolledBack && main == null)
                    || (commitFailed && lostItsReply(e));
            throw e;
        } finally {
            if (caller == null) {
                CURRENT.remove();
            } else {
                CURRENT.set(caller);
            }
        }
    }

    /** The innermost advice of an idempotent method. */
    public static @Nullable Object watchBody(MethodInvocation call) throws Throwable {
        Effects effects = CURRENT.get();
        if (effects == null || effects.inBody) {
            return call.proceed();
        }
        effects.main = effects.own != null && effects.own.isOpen() ? effects.own : effects.watchOpenTransaction();
        effects.returned = false;
        effects.inBody = true;
        try {
            effects.result = call.proceed();
            effects.returned = true;
            return effects.result;
        } finally {
            effects.inBody = false;
        }
    }

    public static void transactionBegan() {
        for (Effects effects = CURRENT.get(); effects != null; effects = effects.caller) {
            Watch watch = effects.watchOpenTransaction();
            if (!effects.inBody) {
                effects.own = watch;
            }
        }
    }

    /**
     * The database is about to be asked to commit. A call that was made from a callback before the commit hears of it
     * only here.
     *
     * @param flush writes what an ORM has held back; null if a rollback after a failed commit proves that the database answered
     */
    public static void transactionIsCommitting(@Nullable Runnable flush) {
        List<Watch> unexplained = new ArrayList<>();
        for (TransactionSynchronization each : TransactionSynchronizationManager.getSynchronizations()) {
            if (each instanceof Watch watch) {
                watch.beforeCommit(false);
                if (watch.outlivesItsCall()) {
                    unexplained.add(watch);
                }
            }
        }
        // Only the caller will learn why this commit fails. Flushing first leaves the usual reasons, a constraint or a
        // stale version, as plain rollbacks; any later failure may be a lost answer.
        if (flush != null && !unexplained.isEmpty()) {
            flush.run();
            unexplained.forEach(watch -> watch.failureIsUnknown = true);
        }
    }

    private @Nullable Watch watchOpenTransaction() {
        if (!Transaction.isOpen() || TransactionSynchronizationManager.isCurrentTransactionReadOnly()) {
            return null;
        }
        Watch watch = new Watch();
        TransactionSynchronizationManager.registerSynchronization(watch);
        return watch;
    }

    /** Spring reports a failed commit as a rollback, also when only the database's answer was lost. */
    private static boolean lostItsReply(Throwable failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof IOException
                    || cause instanceof SQLRecoverableException
                    || cause instanceof SQLTimeoutException
                    || (cause instanceof SQLException sql
                            && String.valueOf(sql.getSQLState()).startsWith("08"))) { // The class of connection errors.
                return true;
            }
        }
        return false;
    }

    boolean mayHaveCommitted() {
        return mayHaveCommitted;
    }

    boolean hasReturned() {
        return returned;
    }

    /** What the method returned, even if something failed afterwards. */
    @Nullable
    Object result() {
        return result;
    }

    /** Whether the outcome still depends on the caller's transaction. */
    boolean isPending() {
        return main != null && main.isOpen();
    }

    /** Reports the outcome once: now, or when the caller's transaction decides it. Call it after {@link #watch}. */
    void whenDecided(Consumer<Outcome> listener) {
        if (isPending()) {
            waiter = listener;
        } else if (returned && (main == null || main.committed)) {
            listener.accept(Outcome.DONE);
        } else {
            listener.accept(mayHaveCommitted ? Outcome.IN_DOUBT : Outcome.UNDONE);
        }
    }

    /** One transaction, from the moment at which the call joined it. */
    private final class Watch implements SavepointAware {
        private final Set<Object> laterSavepoints = Collections.newSetFromMap(new IdentityHashMap<>(2));
        private boolean committing;
        private boolean failureIsUnknown;
        private boolean committed;
        private boolean ended;

        boolean isOpen() {
            return !ended;
        }

        boolean outlivesItsCall() {
            return !ended && waiter != null;
        }

        @Override
        public void savepoint(Object savepoint) {
            laterSavepoints.add(savepoint);
        }

        @Override
        public void savepointRollback(Object savepoint) {
            if (!laterSavepoints.contains(savepoint)) {
                afterCompletion(STATUS_ROLLED_BACK);
            }
        }

        @Override
        public void beforeCommit(boolean readOnly) {
            if (!ended && !committing) {
                attempt.beforeCommit();
                committing = true;
            }
        }

        @Override
        public void afterCompletion(int status) {
            if (ended) {
                return;
            }
            ended = true;
            committed = status == STATUS_COMMITTED;
            // Spring reports a failed rollback as unknown, but without a commit the database has kept nothing.
            lastRolledBack = !committed && !failureIsUnknown && !(committing && status == STATUS_UNKNOWN);
            mayHaveCommitted |= !lastRolledBack;
            commitFailed |= committing && !committed;
            if (waiter != null && !isPending()) {
                Consumer<Outcome> listener = waiter;
                waiter = null;
                whenDecided(listener);
            }
        }

        /** After the caches, and before locks are checked and released. */
        @Override
        public int getOrder() {
            return HIGHEST_PRECEDENCE + 1;
        }
    }
}
