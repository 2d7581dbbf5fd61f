package dev.cinnabar.toolkit;

import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.cinnabar.toolkit.internal.codec.JsonFormats;
import dev.cinnabar.toolkit.internal.exact.ExactFormats;
import java.lang.reflect.Type;
import java.util.Collection;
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

    /**
     * Gives back the object that was stored: the same classes, fields, order and precision. Classes need no annotation,
     * constructor or {@code Serializable}. A value whose classes have changed since it was stored is refused.
     *
     * <p>Stored bytes may name only these classes: those that the declared type reaches and their packages, the package of
     * the calling code, the value types of the JDK and of common libraries, and those that these codecs have written.
     *
     * @param allowed further packages, each with its subpackages, or names of classes
     */
    static Codecs exact(String... allowed) {
        return new FormatCodecs(ExactFormats.forCaller(allowed)::forType);
    }

    /** As {@link #exact(String...)}, finding classes through {@code loader}, and with no regard to the calling code. */
    static Codecs exact(ClassLoader loader, Collection<String> allowed) {
        return new FormatCodecs(new ExactFormats(loader, allowed)::forType);
    }

    /** JSON, read as the declared type alone. Unknown properties are ignored and stored class names are refused. */
    static Codecs json() {
        return FormatCodecs.defaultJson();
    }

    /** As {@link #json()}, with further Jackson modules or settings. */
    static Codecs json(Consumer<JsonMapper.Builder> customizer) {
        return new FormatCodecs(new JsonFormats(customizer)::forType);
    }
}
