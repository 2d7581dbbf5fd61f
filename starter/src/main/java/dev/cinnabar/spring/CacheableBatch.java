package dev.cinnabar.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Caches each value of a method that takes a collection of ids, and calls it with only the ids that are missing. The entries
 * are those of a {@code @Cacheable} method for one id, so they are shared with it, and evicted with it.
 *
 * <p>The method has one List, Set, Collection or Iterable parameter. It returns a Map by id, or a collection of values,
 * perhaps in a future or publisher. The result is in the order of the ids. An id that it leaves out is cached as absent.
 *
 * <p>Callers that miss the same id at once each load it if the method returns a future or a publisher.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
public @interface CacheableBatch {
    /** The name of the cache. */
    String value();

    /**
     * SpEL for one entry's key, over {@code #id} and the arguments. The default is Spring's key for the same arguments,
     * with one id in place of the collection.
     */
    String key() default "";

    /** For a method that returns no Map: SpEL for the id of one value, which is {@code #result}. */
    String id() default "";
}
