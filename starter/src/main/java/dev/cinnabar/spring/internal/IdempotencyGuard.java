package dev.cinnabar.spring.internal;

import dev.cinnabar.spring.Idempotent;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.Codec;
import dev.cinnabar.toolkit.Codecs;
import dev.cinnabar.toolkit.idempotent.Idempotency;
import dev.cinnabar.toolkit.idempotent.IdempotentOperation;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.function.Function;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Applies {@link Idempotent}. */
final class IdempotencyGuard implements MethodInterceptor {
    private final IdempotentOperation<Object> operation;
    private final Function<Object[], String> key;
    private final Expressions.@Nullable Formula content;
    private final Codec<Object> contentCodec;
    private final MethodInterceptor next;

    @SuppressWarnings("unchecked") // The codec is given only the method's results.
    IdempotencyGuard(
            Idempotent settings,
            Method method,
            Class<?> targetClass,
            BeanFactory beans,
            Expressions expressions,
            MethodInterceptor next) {
        Methods.requireSynchronous(method);
        this.next = next;
        key = expressions.key(settings.key(), method);
        content = settings.fingerprint().isEmpty() ? null : expressions.parse(settings.fingerprint(), method);
        Codecs codecs = beans.getBean(Cinnabar.class).internal().codecs();
        contentCodec = codecs.of(Object.class);
        Type result = method.getReturnType() == void.class ? Object.class : Methods.resultType(method, targetClass);
        Codec<?> codec = method.getReturnType().getName().equals("org.springframework.http.ResponseEntity")
                ? StoredResponse.codec(result, codecs)
                : codecs.forType(result);
        Idempotency idempotency = beans.getBean(Idempotency.class);
        if (!settings.retention().isEmpty()) {
            idempotency = idempotency.withRetention(expressions.duration(settings.retention()));
        }
        String name = settings.name().isEmpty() ? Methods.name(method, targetClass) : expressions.text(settings.name());
        operation = idempotency.operation(name, (Codec<Object>) codec);
    }

    @Override
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
        String id = key.apply(call.getArguments());
        return operation.run(id, fingerprint(call.getArguments()), () -> {
            Object result = next.invoke(call);
            if (TransactionSynchronizationManager.isActualTransactionActive()
                    && TransactionSynchronizationManager.isSynchronizationActive()) {
                TransactionSynchronizationManager.registerSynchronization(new ForgetOnRollback(operation, id));
            }
            return result;
        });
    }

    private String fingerprint(Object[] arguments) throws NoSuchAlgorithmException {
        Object value = content == null ? null : content.evaluate(arguments);
        return value == null
                ? ""
                : HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(contentCodec.encode(value)));
    }

    private record ForgetOnRollback(IdempotentOperation<?> operation, String id) implements TransactionSynchronization {
        @Override
        public void afterCompletion(int status) {
            if (status == STATUS_ROLLED_BACK) {
                operation.forget(id);
            }
        }
    }
}
