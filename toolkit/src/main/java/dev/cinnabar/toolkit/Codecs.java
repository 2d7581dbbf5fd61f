package dev.cinnabar.toolkit;

import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.cinnabar.toolkit.internal.codec.JsonFormats;
import dev.cinnabar.toolkit.internal.exact.ExactFormats;
import java.lang.reflect.Type;
import java.util.Collection;
import java.util.function.Consumer;

/**
 * Makes the codec for a type, wherever a recipe is given a type and no codec.
 *
 * <p>The exact codec, which caches use by default, treats these values specially:
 *
 * <ul>
 *   <li>A {@code transient} field: It is stored too. One that cannot be stored is null on a hit. A {@code Serializable}
 *       object loses them all if one holds a logger, a lock or another library's object.
 *   <li>An object of the JDK's that is neither a common value nor {@code Serializable}: It cannot be stored.
 *   <li>An entity under Hibernate's bytecode enhancement, with fields that are not loaded: It cannot be stored.
 *   <li>A record whose constructor changes its components when they are passed back in: It is a miss.
 *   <li>A class with {@code writeObject}, {@code readObject}, {@code writeReplace} or {@code readResolve}: They run, as
 *       in Java serialization.
 * </ul>
 *
 * <p>{@code Set.of} and {@code Map.of} have another order in each JVM, and so does a hash table whose keys are enums or
 * have no {@code hashCode}. On the module path, open the packages of cached classes to {@code dev.cinnabar.toolkit}.
 * Public records need only be exported.
 *
 * <p>For a cache, stored bytes can name only these classes, and no other is loaded:
 *
 * <ul>
 *   <li>The classes that the declared type reaches through its fields and type arguments, and others of their packages.
 *   <li>The application's packages: Spring Boot's auto-configuration packages, or else that of the code that built the
 *       first cache.
 *   <li>The value types of the JDK, Spring, Spring Data, Spring Security, Hibernate, MyBatis-Plus, PageHelper, Guava
 *       and Kotlin.
 *   <li>The packages that you give to {@code Codecs.exact}, or under Spring to {@code cinnabar.cache.allowed-packages}.
 *   <li>Classes that this instance has stored itself. So a class that you forgot costs one load, and a warning, on each
 *       instance.
 * </ul>
 */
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
