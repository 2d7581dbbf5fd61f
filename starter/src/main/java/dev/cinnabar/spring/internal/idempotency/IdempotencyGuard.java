package dev.cinnabar.spring.internal.idempotency;

import static java.util.Objects.requireNonNullElse;

import dev.cinnabar.spring.Idempotent;
import dev.cinnabar.spring.internal.CacheKeys;
import dev.cinnabar.spring.internal.Expressions;
import dev.cinnabar.spring.internal.GuardedMethod;
import dev.cinnabar.spring.internal.Methods;
import dev.cinnabar.spring.internal.MissingKeyException;
import dev.cinnabar.spring.internal.guard.AsyncCall;
import dev.cinnabar.spring.internal.guard.AsyncMethod;
import dev.cinnabar.spring.internal.guard.Guard;
import dev.cinnabar.spring.internal.idempotency.Effects.Outcome;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.Codec;
import dev.cinnabar.toolkit.CodecException;
import dev.cinnabar.toolkit.Codecs;
import dev.cinnabar.toolkit.idempotent.Attempt;
import dev.cinnabar.toolkit.idempotent.Idempotency;
import dev.cinnabar.toolkit.idempotent.IdempotentOperation;
import dev.cinnabar.toolkit.idempotent.InProgressException;
import java.lang.reflect.Method;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import reactor.core.publisher.Flux;

/** Applies {@link Idempotent}. {@link Effects} decides what becomes of the key. */
public final class IdempotencyGuard implements Guard {
    private final Method method;
    private final String name;
    private final IdempotentOperation<StoredResult> operation;
    private final ResultForms forms;
    private final Function<Object[], String> key;
    private final Expressions.@Nullable Formula content;
    private final Codec<Object> contentCodec;
    private final Guard next;

    /** A result that waits for its caller's transaction. Only that transaction may see it. */
    private record Uncommitted(String name, String id, Effects effects, StoredResult stored)
            implements TransactionSynchronization {}

    public IdempotencyGuard(
            Idempotent settings,
            GuardedMethod guarded,
            @Nullable AsyncMethod async,
            Class<?> targetClass,
            BeanFactory beans,
            Supplier<Codecs> exactCodecs,
            Expressions expressions,
            Guard next) {
        method = guarded.method();
        Methods.requireKnownEnd(method, async != null);
        this.next = next;
        Expressions.Formula keyFormula = expressions.parse(settings.key(), guarded);
        key = arguments -> {
            Object value = keyFormula.evaluate(arguments);
            if (value == null || isMissing(value)) {
                throw new MissingKeyException(
                        "an idempotency key",
                        "The key " + settings.key() + " of " + guarded.name()
                                + " is null or blank, or a part of it is");
            }
            return expressions.tenants.qualify(CacheKeys.text(value));
        };
        content = settings.fingerprint().isEmpty() ? null : expressions.parse(settings.fingerprint(), guarded);
        Codecs codecs = beans.getBean(Cinnabar.class).internal().codecs();
        contentCodec = codecs.of(Object.class);
        forms = new ResultForms(
                method,
                async == null ? Methods.resultType(method, targetClass) : async.valueType(),
                codecs,
                exactCodecs);
        Idempotency idempotency = beans.getBean(Idempotency.class);
        if (!settings.retention().isEmpty()) {
            idempotency = idempotency.withRetention(expressions.duration("retention", settings.retention()));
        }
        name = settings.name().isEmpty() ? guarded.name() : expressions.text(settings.name());
        IdempotentOperation<StoredResult> named = idempotency.operation(name, StoredResult.CODEC);
        boolean renamed = settings.name().isEmpty() && !name.equals(guarded.shortName());
        operation = renamed ? named.formerly(guarded.shortName()) : named;
    }

    @Override
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
        String id = key.apply(call.getArguments());
        Attempt<StoredResult> attempt;
        try {
            attempt = operation.begin(id, fingerprint(call.getArguments()));
        } catch (InProgressException running) {
            StoredResult own = uncommittedResult(id);
            if (own == null) {
                throw running;
            }
            return forms.restore(own);
        }
        Exchange current = Exchange.CURRENT.get();
        Exchange exchange = current != null && current.intercept(method) ? current : null;
        if (attempt.isRepeat()) {
            return repeat(requireNonNullElse(attempt.result(), StoredResult.NULL), exchange);
        }
        Effects effects = new Effects(attempt);
        Object result;
        try {
            result = effects.watch(next, call);
        } catch (Throwable failure) {
            try {
                settle(id, attempt, effects, null);
            } catch (RuntimeException e) {
                failure.addSuppressed(e);
            }
            throw failure;
        }
        settle(id, attempt, effects, exchange);
        return result;
    }

    @Override
    public Flux<Object> around(AsyncCall call) {
        String id = key.apply(call.arguments());
        String fingerprint = fingerprint(call.arguments());
        AsyncAttempt run = new AsyncAttempt(call, forms);
        Flux<Object> work = next.around(call);
        return call.after(() -> operation.beginAsync(id, fingerprint), attempt -> run.run(attempt, work), run::cancel);
    }

    /**
     * Whether the key, or the client's part of it, is absent. Such calls are refused, since different requests would be
     * taken for repeats of each other.
     */
    private static boolean isMissing(@Nullable Object key) {
        return key == null
                || (key instanceof CharSequence text && text.toString().isBlank())
                || (key instanceof Optional<?> optional && isMissing(optional.orElse(null)))
                || (key instanceof List<?> parts && parts.stream().anyMatch(IdempotencyGuard::isMissing));
    }

    private @Nullable Object repeat(StoredResult stored, @Nullable Exchange exchange) {
        byte[] response = exchange == null ? null : forms.response(stored);
        if (exchange == null || response == null) {
            return forms.restore(stored);
        }
        exchange.replay(response);
        try {
            return forms.restore(stored); // Checks around the method may look at it.
        } catch (CodecException onlyTheResponseIsLeft) {
            return null;
        }
    }

    private void settle(String id, Attempt<StoredResult> attempt, Effects effects, @Nullable Exchange exchange) {
        // It is stored now, since the caller may change it before the transaction ends.
        StoredResult stored = forms.store(effects.result());
        boolean pending = effects.isPending();
        if (pending && effects.hasReturned()) {
            TransactionSynchronizationManager.registerSynchronization(new Uncommitted(name, id, effects, stored));
        }
        effects.whenDecided(outcome -> {
            if (outcome == Outcome.UNDONE) {
                attempt.release();
            } else if (outcome == Outcome.IN_DOUBT) {
                attempt.abandon();
            } else if (exchange == null || pending) {
                complete(attempt, stored);
            } else {
                exchange.whenRendered(response ->
                        complete(attempt, response == null ? stored : forms.withResponse(stored, response)));
            }
        });
    }

    private static void complete(Attempt<StoredResult> attempt, StoredResult stored) {
        attempt.complete(stored.isNull() && stored.response() == null ? null : stored);
    }

    private @Nullable StoredResult uncommittedResult(String id) {
        if (TransactionSynchronizationManager.isSynchronizationActive()) {
            for (TransactionSynchronization each : TransactionSynchronizationManager.getSynchronizations()) {
                if (each instanceof Uncommitted call
                        && call.name.equals(name)
                        && call.id.equals(id)
                        && call.effects.isPending()) {
                    return call.stored;
                }
            }
        }
        return null;
    }

    private String fingerprint(Object[] arguments) {
        Object value = content == null ? null : content.evaluate(arguments);
        try {
            return value == null
                    ? ""
                    : HexFormat.of()
                            .formatHex(MessageDigest.getInstance("SHA-256").digest(contentCodec.encode(value)));
        } catch (NoSuchAlgorithmException e) {
            throw new AssertionError("Every JVM has SHA-256", e);
        }
    }
}
