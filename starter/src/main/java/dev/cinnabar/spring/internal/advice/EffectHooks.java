package dev.cinnabar.spring.internal.advice;

import dev.cinnabar.spring.Idempotent;
import dev.cinnabar.spring.internal.idempotency.AsyncAttempt;
import dev.cinnabar.spring.internal.idempotency.Effects;
import java.lang.reflect.Method;
import java.util.Arrays;
import org.aopalliance.intercept.MethodInterceptor;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.aop.support.StaticMethodMatcherPointcut;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Tells {@link Effects} when the body of an idempotent method runs, and of each transaction that begins during the
 * call.
 */
public final class EffectHooks implements BeanPostProcessor, Ordered {
    private final Advisor bodies = new DefaultPointcutAdvisor(
            new StaticMethodMatcherPointcut() {
                @Override
                public boolean matches(Method method, Class<?> targetClass) {
                    return AnnotatedElementUtils.hasAnnotation(
                            GuardAdvisor.annotated(method, targetClass), Idempotent.class);
                }
            },
            (MethodInterceptor) call -> AsyncAttempt.watchBody(Effects.watchBody(call)));

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof ConfigurableTransactionManager manager && bean instanceof PlatformTransactionManager) {
            manager.addListener(new Transactions(isPlainJdbc(manager.getClass())));
        } else if (bean instanceof Advised proxy
                && !proxy.isFrozen()
                && Arrays.stream(proxy.getAdvisors()).anyMatch(GuardAdvisor.class::isInstance)) {
            // The transaction's advisor has the lowest precedence, so no order would put this one inside it.
            proxy.addAdvisor(bodies);
        }
        return bean;
    }

    private static boolean isPlainJdbc(@Nullable Class<?> type) {
        return type != null
                && (type.getName().equals("org.springframework.jdbc.datasource.DataSourceTransactionManager")
                        || isPlainJdbc(type.getSuperclass()));
    }

    /** After the proxies are made. */
    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE;
    }

    /** After a failed commit JDBC rolls back on the same connection, which fails if that was lost. JPA just reports a rollback. */
    private record Transactions(boolean plainJdbc) implements TransactionExecutionListener {
        @Override
        public void afterBegin(TransactionExecution transaction, @Nullable Throwable failure) {
            if (failure == null && transaction.isNewTransaction()) {
                Effects.transactionBegan();
            }
        }

        @Override
        public void beforeCommit(TransactionExecution transaction) {
            if (transaction.isNewTransaction() && TransactionSynchronizationManager.isSynchronizationActive()) {
                Effects.transactionIsCommitting(
                        !plainJdbc && transaction instanceof TransactionStatus status ? status::flush : null);
            }
        }
    }
}
