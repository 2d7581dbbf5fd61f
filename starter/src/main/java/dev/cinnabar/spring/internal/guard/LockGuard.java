package dev.cinnabar.spring.internal.guard;

import dev.cinnabar.spring.Locked;
import dev.cinnabar.spring.internal.CacheKeys;
import dev.cinnabar.spring.internal.Expressions;
import dev.cinnabar.spring.internal.GuardedMethod;
import dev.cinnabar.spring.internal.Methods;
import dev.cinnabar.spring.internal.Tenants;
import dev.cinnabar.spring.internal.transaction.Transaction;
import dev.cinnabar.toolkit.lock.DistributedLock;
import dev.cinnabar.toolkit.lock.Hold;
import dev.cinnabar.toolkit.lock.LockLostException;
import dev.cinnabar.toolkit.lock.Locks;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.Function;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import reactor.core.publisher.Flux;

/** Applies {@link Locked}. */
public final class LockGuard implements Guard {
    private static final Logger LOG = LoggerFactory.getLogger(LockGuard.class);

    /** The locks of the annotated methods that the thread is in. */
    private static final ThreadLocal<List<Held>> HELD = ThreadLocal.withInitial(ArrayList::new);

    private final Locks source;
    private final Function<Object[], List<String>> names;
    private final Duration wait;

    private record Held(Hold hold) implements TransactionSynchronization {
        @Override
        public void beforeCommit(boolean readOnly) {
            requireHeld(hold);
        }
    }

    private record Release(Hold hold) implements TransactionSynchronization {
        @Override
        public void afterCompletion(int status) {
            try {
                hold.close();
            } catch (LockLostException e) {
                LOG.warn("A lock was lost before its transaction ended", e);
            }
        }
    }

    public LockGuard(
            Locked settings,
            GuardedMethod method,
            @Nullable AsyncMethod async,
            Locks defaults,
            Expressions expressions) {
        Methods.requireKnownEnd(method.method(), async != null);
        String defaultName = method.name();
        wait = expressions.duration("waitFor", settings.waitFor());
        if (wait.isNegative()) {
            throw new IllegalArgumentException("waitFor must not be negative");
        }
        source = settings.lease().isEmpty()
                ? defaults
                : defaults.withRenewedLease(expressions.duration("lease", settings.lease()));
        String name = expressions.text(settings.name());
        Tenants tenants = settings.perTenant() ? expressions.tenants : Tenants.NONE;
        String prefix = name.isEmpty() ? "" : name + ":";
        if (!settings.key().isEmpty() && !settings.keys().isEmpty()) {
            throw new IllegalArgumentException("give key or keys, not both");
        } else if (!settings.key().isEmpty()) {
            Function<Object[], String> key =
                    expressions.key(settings.key(), method, "a value that identifies what it works on");
            names = arguments -> List.of(tenants.qualify(prefix + key.apply(arguments)));
        } else if (!settings.keys().isEmpty()) {
            Expressions.Formula keys = expressions.parse(settings.keys(), method);
            names = arguments -> {
                if (!(keys.evaluate(arguments) instanceof Collection<?> all)) {
                    throw new IllegalArgumentException(
                            "The keys " + settings.keys() + " of " + defaultName + " are not a collection");
                }
                return all.stream()
                        .map(key -> tenants.qualify(prefix + CacheKeys.text(key)))
                        .toList();
            };
        } else {
            String only = name.isEmpty() ? defaultName : name;
            names = arguments -> List.of(tenants.qualify(only));
        }
    }

    /** Has the transaction that just began roll back if a lock around it is lost. */
    public static void requireHeldAtCommit() {
        HELD.get().forEach(TransactionSynchronizationManager::registerSynchronization);
    }

    @Override
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
        List<String> wanted = names.apply(call.getArguments());
        if (wanted.isEmpty()) {
            return call.proceed();
        }
        Hold hold = acquire(wanted.size() == 1 ? source.lock(wanted.get(0)) : source.lockAll(wanted));
        if (Transaction.isOpen()) {
            // The caller's transaction commits this method's changes, so the lock has to last until then.
            TransactionSynchronizationManager.registerSynchronization(new Held(hold));
            TransactionSynchronizationManager.registerSynchronization(new Release(hold));
            return proceed(Guard.NONE, call, hold);
        }
        try (hold) {
            return proceed(Guard.NONE, call, hold);
        }
    }

    @Override
    public Flux<Object> around(AsyncCall call) {
        return AsyncLocks.around(call, source, names.apply(call.arguments()), wait);
    }

    static void requireHeld(Hold hold) {
        if (!hold.isHeld()) {
            throw new LockLostException(String.join(", ", hold.fencingTokens().keySet()));
        }
    }

    static @Nullable Object proceed(MethodInterceptor next, MethodInvocation call, Hold hold) throws Throwable {
        List<Held> held = HELD.get();
        held.add(new Held(hold));
        try {
            return next.invoke(call);
        } finally {
            held.remove(held.size() - 1);
        }
    }

    private Hold acquire(DistributedLock lock) {
        try {
            return lock.acquire(wait);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException("Interrupted while waiting for a lock", e);
        }
    }
}
