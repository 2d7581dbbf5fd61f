package dev.cinnabar.spring.autoconfigure;

import static java.util.Objects.requireNonNullElse;

import java.lang.reflect.Method;
import java.lang.reflect.Parameter;
import java.lang.reflect.RecordComponent;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.autoproxy.AutoProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.BeanUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.cache.annotation.CachingConfigurer;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CacheOperationSource;
import org.springframework.cache.interceptor.CacheableOperation;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * The keys under which a {@code @Cacheable} method caches, where its declaration shows them for certain.
 *
 * @param parts the types of the values that make a key; none if an expression joins them with text of its own
 */
record DeclaredKey(String cache, String method, List<Class<?>> parts) {
    private static final Pattern JOINS_TEXT =
            Pattern.compile("'[^']+'\\s*\\+\\s*#(?!root)|#\\w[\\w.()]*\\s*\\+\\s*'[^']");

    static List<DeclaredKey> findAll(ConfigurableListableBeanFactory beans) {
        CacheOperationSource source =
                beans.getBeanProvider(CacheOperationSource.class).getIfUnique();
        if (source == null) {
            return List.of();
        }
        boolean ownGenerator = beans.getBeanProvider(CachingConfigurer.class).stream()
                .anyMatch(configurer -> configurer.keyGenerator() != null);
        Set<DeclaredKey> found = new LinkedHashSet<>();
        for (String name : beans.getSingletonNames()) {
            Class<?> proxied = AutoProxyUtils.determineTargetClass(beans, name);
            Class<?> type = proxied == null ? null : ClassUtils.getUserClass(proxied);
            if (type == null
                    || type.getName().startsWith("org.springframework.")
                    || !AopUtils.isAopProxy(beans.getSingleton(name))) {
                continue;
            }
            for (Method method :
                    ReflectionUtils.getUniqueDeclaredMethods(type, ReflectionUtils.USER_DECLARED_METHODS)) {
                for (CacheOperation operation :
                        requireNonNullElse(source.getCacheOperations(method, type), List.<CacheOperation>of())) {
                    List<Class<?>> parts =
                            operation instanceof CacheableOperation ? partsOf(operation, method, ownGenerator) : null;
                    if (parts != null) {
                        operation
                                .getCacheNames()
                                .forEach(cache -> found.add(
                                        new DeclaredKey(cache, ClassUtils.getQualifiedMethodName(method), parts)));
                    }
                }
            }
        }
        return List.copyOf(found);
    }

    /** The types of the key's parts; null if the declaration does not show them. */
    private static @Nullable List<Class<?>> partsOf(CacheOperation operation, Method method, boolean ownGenerator) {
        String key = operation.getKey().strip();
        if (JOINS_TEXT.matcher(key).find()) {
            return List.of();
        }
        boolean isAllArguments =
                key.isEmpty() && !ownGenerator && operation.getKeyGenerator().isEmpty();
        List<Class<?>> parts = new ArrayList<>();
        Parameter[] parameters = method.getParameters();
        for (int index = 0; index < parameters.length; index++) {
            if (isAllArguments
                    || List.of("#p" + index, "#a" + index, "#" + parameters[index].getName())
                            .contains(key)) {
                parts.add(parameters[index].getType());
            }
        }
        if (parts.size() == 1 && parts.get(0).isRecord()) {
            parts = Stream.of(parts.get(0).getRecordComponents())
                    .<Class<?>>map(RecordComponent::getType)
                    .toList();
        }
        boolean arePlain = parts.stream().allMatch(part -> BeanUtils.isSimpleValueType(part) || part == UUID.class);
        return parts.isEmpty() || !arePlain ? null : parts;
    }

    boolean fits(int columns) {
        return parts.size() == columns;
    }

    boolean hasEnum() {
        return parts.stream().anyMatch(Class::isEnum);
    }

    /** The key for a row with these values in its key columns. */
    @Nullable
    Object fromColumns(List<@Nullable Object> values) {
        List<@Nullable Object> key = new ArrayList<>();
        for (Object value : values) {
            key.add(convert(value, parts.get(key.size())));
        }
        return key.size() == 1 ? key.get(0) : key;
    }

    private static @Nullable Object convert(@Nullable Object value, Class<?> type) {
        if (value instanceof Long position
                && type.isEnum()
                && position >= 0
                && position < type.getEnumConstants().length) {
            return type.getEnumConstants()[position.intValue()];
        } else if (value instanceof Long flag && ClassUtils.isAssignable(Boolean.class, type)) {
            return flag != 0;
        } else if (value instanceof byte[] bytes && type == UUID.class) {
            ByteBuffer halves = ByteBuffer.wrap(bytes);
            return new UUID(halves.getLong(), halves.getLong());
        }
        return value;
    }
}
