package dev.cinnabar.spring.autoconfigure;

import static java.util.Objects.requireNonNullElse;

import dev.cinnabar.spring.CacheLifetime;
import dev.cinnabar.spring.internal.cache.BatchAdvisor;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.springframework.aop.framework.autoproxy.AutoProxyUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.cache.interceptor.CacheEvictOperation;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CacheOperationSource;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Finds the caches that the beans' annotations name, without making a lazy bean. */
final class DeclaredCaches {
    private DeclaredCaches() {}

    /** @param stores whether it has an annotation that puts values into a cache */
    record Declaration(Method method, Class<?> type, Set<String> cacheNames, boolean stores, boolean isBatch) {}

    static Set<String> namesIn(ConfigurableListableBeanFactory beans) {
        Set<String> names = new HashSet<>();
        findAll(beans).forEach(declared -> names.addAll(declared.cacheNames));
        return names;
    }

    /** The methods that have any of the cache annotations. */
    static List<Declaration> findAll(ConfigurableListableBeanFactory beans) {
        Set<Class<?>> types = new HashSet<>();
        for (String bean : beans.getBeanDefinitionNames()) {
            Class<?> type = beans.getBeanDefinition(bean).isAbstract() ? null : beans.getType(bean, false);
            if (type != null) {
                types.add(ClassUtils.getUserClass(type));
                // A repository or a mapper has its annotations on its interface.
                types.addAll(ClassUtils.getAllInterfacesForClassAsSet(type));
                Class<?> target =
                        beans.containsSingleton(bean) ? AutoProxyUtils.determineTargetClass(beans, bean) : null;
                if (target != null) {
                    types.add(ClassUtils.getUserClass(target));
                }
            }
        }
        types.removeIf(type -> type.getName().startsWith("org.springframework."));
        List<Declaration> found = new ArrayList<>();
        beans.getBeanProvider(CacheOperationSource.class)
                .forEach(source -> types.forEach(type -> add(source, type, found)));
        return found;
    }

    private static void add(CacheOperationSource source, Class<?> type, List<Declaration> found) {
        if (!AnnotationUtils.isCandidateClass(type, CacheLifetime.class)) {
            return;
        }
        try {
            for (Method method :
                    ReflectionUtils.getUniqueDeclaredMethods(type, ReflectionUtils.USER_DECLARED_METHODS)) {
                Collection<CacheOperation> operations =
                        requireNonNullElse(source.getCacheOperations(method, type), List.of());
                String batch = BatchAdvisor.cacheNameOf(method, type);
                if (batch != null
                        || !operations.isEmpty()
                        || (!type.isInterface() && AnnotatedElementUtils.hasAnnotation(method, CacheLifetime.class))) {
                    Set<String> names = new HashSet<>(batch == null ? Set.of() : Set.of(batch));
                    operations.forEach(operation -> names.addAll(operation.getCacheNames()));
                    boolean stores =
                            batch != null || !operations.stream().allMatch(CacheEvictOperation.class::isInstance);
                    found.add(new Declaration(method, type, names, stores, batch != null));
                }
            }
        } catch (IllegalStateException e) {
            // A method's signature names a class that is absent, so Spring cannot have proxied this bean either.
        }
    }
}
