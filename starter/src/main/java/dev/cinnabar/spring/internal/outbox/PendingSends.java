package dev.cinnabar.spring.internal.outbox;

import dev.cinnabar.spring.internal.transaction.SavepointAware;
import dev.cinnabar.toolkit.CinnabarException;
import dev.cinnabar.toolkit.internal.TransactionSupport;
import dev.cinnabar.toolkit.internal.TransactionSupport.Outgoing;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * What one client sends when a transaction commits. Sends and withdrawals are both steps of one log, so that a rollback to
 * a savepoint only has to shorten it. The caches' callback was registered earlier, so handlers find them up to date.
 */
final class PendingSends implements SavepointAware {
    private static final Logger LOG = LoggerFactory.getLogger(PendingSends.class);

    private final TransactionSupport client;
    private final List<Step> steps = new ArrayList<>();
    private final IdentityHashMap<Object, Integer> savepoints = new IdentityHashMap<>();

    private record Id(String queue, String id) {
        static Id of(Outgoing message) {
            return new Id(message.queue(), message.id());
        }
    }

    private sealed interface Step {}

    private record Action(Runnable action) implements Step {}

    private record Send(List<Outgoing> messages, Consumer<List<Outgoing>> sender) implements Step {}

    private record Withdrawal(Id id) implements Step {}

    private PendingSends(TransactionSupport client) {
        this.client = client;
    }

    static PendingSends of(TransactionSupport client) {
        for (TransactionSynchronization known : TransactionSynchronizationManager.getSynchronizations()) {
            if (known instanceof PendingSends pending && pending.client.equals(client)) {
                return pending;
            }
        }
        PendingSends first = new PendingSends(client);
        TransactionSynchronizationManager.registerSynchronization(first);
        return first;
    }

    void add(Runnable action) {
        steps.add(new Action(action));
    }

    void add(List<Outgoing> messages, Consumer<List<Outgoing>> sender) {
        steps.add(new Send(messages, sender));
    }

    boolean withdraw(String queue, String messageId) {
        Id id = new Id(queue, messageId);
        for (int at = steps.size() - 1; at >= 0 && !steps.get(at).equals(new Withdrawal(id)); at--) {
            if (steps.get(at) instanceof Send send
                    && send.messages.stream().map(Id::of).anyMatch(id::equals)) {
                return steps.add(new Withdrawal(id));
            }
        }
        return false;
    }

    @Override
    public void savepoint(Object savepoint) {
        savepoints.put(savepoint, steps.size());
    }

    @Override
    public void savepointRollback(Object savepoint) {
        // An unknown savepoint is older than this log.
        int kept = Math.min(steps.size(), savepoints.getOrDefault(savepoint, 0));
        steps.subList(kept, steps.size()).clear();
    }

    /** Spring throws a failure here to whoever committed. */
    @Override
    public void afterCommit() {
        List<Step> log = List.copyOf(steps);
        steps.clear();
        Map<Id, Integer> withdrawnAt = new HashMap<>();
        for (int at = 0; at < log.size(); at++) {
            if (log.get(at) instanceof Withdrawal withdrawal) {
                withdrawnAt.put(withdrawal.id, at);
            }
        }
        for (int at = 0; at < log.size(); at++) {
            try {
                run(log.get(at), at, withdrawnAt);
            } catch (CinnabarException e) {
                LOG.error(
                        "A transaction committed, but its last {} sends failed. With cinnabar.outbox.enabled, a queue's messages would wait in the database",
                        log.size() - at);
                throw e;
            }
        }
    }

    private static void run(Step step, int at, Map<Id, Integer> withdrawnAt) {
        if (step instanceof Action action) {
            action.action.run();
        } else if (step instanceof Send send) {
            send.sender.accept(send.messages.stream()
                    .filter(message -> withdrawnAt.getOrDefault(Id.of(message), -1) < at)
                    .toList());
        }
    }

    @Override
    public void afterCompletion(int status) {
        if (status == STATUS_COMMITTED) {
            afterCommit(); // Spring skips that call if an earlier callback has thrown.
        } else if (status == STATUS_UNKNOWN && steps.stream().anyMatch(Send.class::isInstance)) {
            LOG.warn("Dropped the messages of a transaction whose outcome is unknown");
        }
    }
}
