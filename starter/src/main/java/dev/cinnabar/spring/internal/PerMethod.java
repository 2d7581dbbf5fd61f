package dev.cinnabar.spring.internal;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.lang.reflect.Method;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.aopalliance.intercept.MethodInvocation;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.core.MethodClassKey;

/** Something that is worked out once for each method of each target class. */
public final class PerMethod<T> {
    private final Map<MethodClassKey, T> known = new ConcurrentHashMap<>();
    private final BiFunction<Method, Object, T> factory;

    /** The factory is given the class behind all proxies. */
    public PerMethod(BiFunction<Method, Class<?>, T> factory) {
        this(factory, AopProxyUtils::ultimateTargetClass);
    }

    private <S> PerMethod(BiFunction<Method, S, T> factory, Function<Object, S> subject) {
        this.factory = (method, target) -> factory.apply(method, subject.apply(target));
    }

    /** The factory is given the first target of its class. */
    public static <T> PerMethod<T> byTarget(BiFunction<Method, Object, T> factory) {
        return new PerMethod<>(factory, target -> target);
    }

    public T of(MethodInvocation call) {
        Object target = requireNonNull(call.getThis());
        MethodClassKey key = new MethodClassKey(call.getMethod(), target.getClass());
        T value = known.get(key);
        if (value == null) {
            // The factory may create beans that call other methods, which computeIfAbsent forbids.
            T made = factory.apply(call.getMethod(), target);
            value = requireNonNullElse(known.putIfAbsent(key, made), made);
        }
        return value;
    }
}
