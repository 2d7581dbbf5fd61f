package dev.cinnabar.spring.internal.advice;

import dev.cinnabar.spring.internal.cache.BatchAdvisor;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.aop.Advisor;
import org.springframework.aop.framework.Advised;
import org.springframework.beans.factory.config.SmartInstantiationAwareBeanPostProcessor;
import org.springframework.cache.interceptor.BeanFactoryCacheOperationSourceAdvisor;
import org.springframework.core.Ordered;
import org.springframework.transaction.interceptor.BeanFactoryTransactionAttributeSourceAdvisor;

/**
 * Gives the cache its place in each proxy. It goes inside every security check, whatever orders were configured, as a hit
 * would skip a check that came later. Where the configured orders are equal, it goes outside the method's transaction,
 * so that a hit takes no database connection. All other advice stays where it is.
 *
 * <p>It has no order of its own, so it runs after the proxies are made.
 */
public final class AdviceOrder implements SmartInstantiationAwareBeanPostProcessor {
    private static final List<String> SECURITY_PACKAGES =
            List.of("org.springframework.security.", "org.apache.shiro.", "cn.dev33.satoken.");

    @Override
    public Object getEarlyBeanReference(Object bean, String name) {
        return postProcessAfterInitialization(bean, name);
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof Advised proxy && !proxy.isFrozen()) {
            place(proxy, BeanFactoryCacheOperationSourceAdvisor.class);
            place(proxy, BatchAdvisor.class);
        }
        return bean;
    }

    private static <A extends Advisor & Ordered> void place(Advised proxy, Class<A> type) {
        Advisor[] chain = proxy.getAdvisors();
        for (int at = 0; at < chain.length; at++) {
            if (type.isInstance(chain[at])) {
                int place = placeOf(type.cast(chain[at]), at, chain);
                if (place != at) {
                    proxy.removeAdvisor(at);
                    proxy.addAdvisor(place, chain[at]);
                }
                return;
            }
        }
    }

    private static int placeOf(Ordered cache, int at, Advisor[] chain) {
        for (int later = chain.length - 1; later > at; later--) {
            if (isSecurity(chain[later].getClass())
                    || isSecurity(chain[later].getAdvice().getClass())) {
                return later;
            }
        }
        boolean followsTransaction = at > 0
                && chain[at - 1] instanceof BeanFactoryTransactionAttributeSourceAdvisor transaction
                && transaction.getOrder() == cache.getOrder();
        return followsTransaction ? at - 1 : at;
    }

    private static boolean isSecurity(Class<?> type) {
        return Stream.<Class<?>>iterate(type, each -> each != null, Class::getSuperclass)
                .anyMatch(each -> SECURITY_PACKAGES.stream().anyMatch(each.getName()::startsWith));
    }
}
