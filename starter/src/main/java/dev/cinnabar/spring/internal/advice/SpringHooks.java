package dev.cinnabar.spring.internal.advice;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.spring.internal.Expressions;
import dev.cinnabar.spring.internal.PerMethod;
import dev.cinnabar.spring.internal.cache.CachedCall;
import dev.cinnabar.spring.internal.cache.CachedMethod;
import dev.cinnabar.spring.internal.guard.LockGuard;
import dev.cinnabar.spring.internal.transaction.PersistenceContexts;
import dev.cinnabar.spring.internal.transaction.SavepointAware;
import dev.cinnabar.spring.internal.transaction.Transaction;
import dev.cinnabar.toolkit.cache.Moment;
import java.util.List;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.BeanFactoryAware;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.cache.interceptor.BeanFactoryCacheOperationSourceAdvisor;
import org.springframework.cache.interceptor.CacheInterceptor;
import org.springframework.core.PriorityOrdered;
import org.springframework.core.task.TaskDecorator;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.support.AbstractPlatformTransactionManager;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Lets the starter see where cached calls and transactions begin and end. */
public final class SpringHooks implements BeanPostProcessor, PriorityOrdered, BeanFactoryAware {
    private Supplier<List<TaskDecorator>> decorators = List::of;
    private @Nullable Expressions expressions;

    @Override
    public void setBeanFactory(BeanFactory beans) {
        expressions = new Expressions((ConfigurableBeanFactory) beans);
        decorators =
                () -> beans.getBeanProvider(TaskDecorator.class).orderedStream().toList();
    }

    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
        PersistenceContexts.watch(bean);
        return bean;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof BeanFactoryCacheOperationSourceAdvisor advisor
                && advisor.getAdvice() instanceof CacheInterceptor spring) {
            PerMethod<CachedMethod> methods = new PerMethod<>((method, type) -> CachedMethod.of(
                    method, type, spring.getCacheOperationSource(), decorators.get(), requireNonNull(expressions)));
            advisor.setAdvice((MethodInterceptor) call -> CachedCall.intercept(call, methods.of(call), spring));
        } else if (bean instanceof AbstractPlatformTransactionManager manager) {
            manager.addListener(new Beginnings());
            if (SavepointAware.OnSpring61.IS_NEEDED) {
                manager.addListener(new SavepointAware.OnSpring61());
            }
        }
        return bean;
    }

    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE;
    }

    private static final class Beginnings implements TransactionExecutionListener {
        private static final ThreadLocal<Moment> BEGINNING = new ThreadLocal<>();

        @Override
        public void beforeBegin(TransactionExecution transaction) {
            BEGINNING.set(Moment.now());
        }

        @Override
        public void afterBegin(TransactionExecution transaction, @Nullable Throwable failure) {
            if (failure == null
                    && transaction.isNewTransaction()
                    && TransactionSynchronizationManager.isSynchronizationActive()) {
                Transaction.begin(BEGINNING.get());
                LockGuard.requireHeldAtCommit();
            }
            BEGINNING.remove();
        }
    }
}
