package dev.cinnabar.toolkit;

import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;

/** Names a generic type: {@code new TypeOf<List<Product>>() {}}. */
public abstract class TypeOf<T> {
    private final Type type;

    protected TypeOf() {
        if (!(getClass().getGenericSuperclass() instanceof ParameterizedType parent)) {
            throw new IllegalArgumentException("Give the type, as in new TypeOf<List<Product>>() {}");
        }
        type = parent.getActualTypeArguments()[0];
    }

    public final Type type() {
        return type;
    }
}
