package dev.cinnabar.spring.internal.cache;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.spring.CacheableBatch;
import dev.cinnabar.spring.internal.Expressions;
import dev.cinnabar.toolkit.internal.key.CacheKeyText;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.cache.interceptor.SimpleKeyGenerator;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.util.ClassUtils;

/** How a method with {@link CacheableBatch} takes its ids and returns its values. */
final class BatchShape {
    private static final List<Class<?>> COLLECTIONS = List.of(List.class, Set.class, Collection.class, Iterable.class);

    final CachedResult result;
    final Type valueType;
    private final String name;
    private final int idsAt;
    private final boolean takesSet;
    private final Function<Object[], Object> key;

    /** Null if the method returns a map. */
    private final Expressions.@Nullable Formula idOfValue;

    /** @param usualKeys whether the application leaves its keys to Spring's own generator */
    BatchShape(
            CacheableBatch settings, Method method, Class<?> targetClass, boolean usualKeys, Expressions expressions) {
        name = ClassUtils.getQualifiedMethodName(method);
        result = CachedResult.of(method, targetClass);
        Class<?>[] parameters = method.getParameterTypes();
        int[] collections = IntStream.range(0, parameters.length)
                .filter(at -> COLLECTIONS.contains(parameters[at]))
                .toArray();
        if (collections.length != 1) {
            throw new IllegalArgumentException("it must have exactly one List, Set, Collection or Iterable parameter");
        }
        idsAt = collections[0];
        takesSet = parameters[idsAt] == Set.class;
        Class<?> returned = result.valueType().toClass();
        boolean isMap = returned == Map.class;
        if (result.optional() || !(isMap || COLLECTIONS.contains(returned))) {
            throw new IllegalArgumentException("it must return a Map, List, Set, Collection or Iterable");
        } else if (isMap != settings.id().isEmpty()) {
            throw new IllegalArgumentException(
                    isMap ? "id has no use, as it returns a Map" : "give id, such as #result.id, or return a Map");
        } else if (!usualKeys && settings.key().isEmpty()) {
            throw new IllegalArgumentException("give key, as the application has its own KeyGenerator");
        }
        valueType = CachedResult.viewType(result.valueType().getGeneric(isMap ? 1 : 0));
        idOfValue = isMap ? null : expressions.parse(settings.id(), "result");
        int count = parameters.length - (result.suspends() ? 1 : 0);
        key = settings.key().isEmpty()
                ? arguments -> SimpleKeyGenerator.generateKey(Arrays.copyOf(arguments, count))
                : keyFrom(settings.key(), AopUtils.getMostSpecificMethod(method, targetClass), count, expressions);
    }

    private Function<Object[], Object> keyFrom(String expression, Method method, int count, Expressions expressions) {
        Map<String, Integer> positions = new LinkedHashMap<>();
        String[] names = new DefaultParameterNameDiscoverer().getParameterNames(method);
        for (int at = 0; at < count; at++) {
            if (at != idsAt) {
                positions.put("p" + at, at);
                positions.put("a" + at, at);
                positions.put(names == null ? "p" + at : names[at], at);
            }
        }
        positions.put("id", idsAt);
        Expressions.Formula formula = expressions.parse(expression, positions);
        return arguments ->
                requireNonNull(formula.evaluate(arguments), () -> "The key " + expression + " of " + name + " is null");
    }

    /** Maps each cache key to its id, in the call's order. Null ids are left out, since no row has one. */
    Map<Object, Object> idsByKey(Object[] arguments, UnaryOperator<Object> converter) {
        Map<Object, Object> ids =
                new LinkedHashMap<>(arguments[idsAt] instanceof Collection<?> all ? 2 * all.size() : 16);
        Object[] forOne = arguments.clone();
        for (Object id : (Iterable<?>) requireNonNull(arguments[idsAt], () -> "The ids of " + name + " are null")) {
            if (id != null) {
                forOne[idsAt] = id;
                Object other = ids.putIfAbsent(converter.apply(key.apply(forOne)), id);
                if (other != null && !other.equals(id)) {
                    throw new IllegalStateException(
                            "The ids " + other + " and " + id + " of " + name + " have the same key");
                }
            }
        }
        return ids;
    }

    Object[] withIds(Object[] arguments, Collection<Object> keys, Map<Object, Object> idsByKey) {
        Collection<Object> ids = takesSet ? new LinkedHashSet<>() : new ArrayList<>();
        keys.forEach(each -> ids.add(idsByKey.get(each)));
        Object[] fewer = arguments.clone();
        fewer[idsAt] = ids;
        return fewer;
    }

    /** Ids are matched by their text, as a driver may give an Integer for a Long. A value that matches none would be lost. */
    Map<Object, Object> valuesByKey(@Nullable Object returned, Collection<Object> keys, Map<Object, Object> idsByKey) {
        Map<String, Object> keysByText = new HashMap<>();
        keys.forEach(each -> keysByText.put(CacheKeyText.of(requireNonNull(idsByKey.get(each))), each));
        Map<Object, Object> values = new HashMap<>();
        BiConsumer<@Nullable Object, Object> add = (id, value) -> {
            Object own = id == null ? null : keysByText.get(CacheKeyText.of(id));
            if (own == null || values.put(own, value) != null) {
                throw new IllegalStateException(name + " returned "
                        + (own == null ? "a value that it was not asked for" : "two values") + ", with the id " + id);
            }
        };
        if (returned instanceof Map<?, ?> map) {
            map.forEach(add);
        } else if (returned instanceof Iterable<?> all) {
            for (Object value : all) {
                if (value != null) {
                    add.accept(requireNonNull(idOfValue).evaluate(value), value);
                }
            }
        }
        return values;
    }

    /** What the method would have returned for all the ids. */
    Object assemble(Map<Object, Object> idsByKey, Map<Object, ? extends @Nullable Object> valuesByKey) {
        Map<Object, Object> byId = new LinkedHashMap<>(2 * idsByKey.size());
        idsByKey.forEach((each, id) -> {
            Object value = valuesByKey.get(each);
            if (value != null) {
                byId.put(id, value);
            }
        });
        if (idOfValue == null) {
            return byId;
        }
        return result.valueType().toClass() == Set.class
                ? new LinkedHashSet<>(byId.values())
                : new ArrayList<>(byId.values());
    }
}
