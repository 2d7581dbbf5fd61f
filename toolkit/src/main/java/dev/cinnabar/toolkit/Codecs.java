package dev.cinnabar.toolkit;

import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.cinnabar.toolkit.internal.JsonCodecs;
import java.lang.reflect.Type;
import java.util.function.Consumer;

/** Makes the codec for a type, wherever a recipe is given a type and no codec. */
@FunctionalInterface
public interface Codecs {
    /** Returns a codec whose values are of {@code type}. */
    Codec<?> forType(Type type);

    @SuppressWarnings("unchecked") // forType promises values of that type.
    default <T> Codec<T> of(Class<T> type) {
        return (Codec<T>) forType(type);
    }

    @SuppressWarnings("unchecked") // forType promises values of that type.
    default <T> Codec<T> of(TypeOf<T> type) {
        return (Codec<T>) forType(type.type());
    }

    /** JSON, read as the declared type alone. Unknown properties are ignored and stored class names are refused. */
    static Codecs json() {
        return JsonCodecs.DEFAULT;
    }

    /** As {@link #json()}, with further Jackson modules or settings. */
    static Codecs json(Consumer<JsonMapper.Builder> customizer) {
        return new JsonCodecs(customizer);
    }
}
