package dev.cinnabar.spring;

import dev.cinnabar.spring.internal.SignatureHints;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.aot.hint.annotation.Reflective;

/**
 * Runs the method once per key, and gives its result to those who repeat the key. The result counts once the method's
 * transaction, or its caller's, has committed. Until then a repeat gets an {@link
 * dev.cinnabar.toolkit.idempotent.InProgressException}. If the method throws or is rolled back, the key is free again,
 * unless a transaction committed during the call, or may have: then repeats get an {@link
 * dev.cinnabar.toolkit.idempotent.InDoubtException}.
 *
 * <pre>{@code @Idempotent(key = "{#user, #requestId}", fingerprint = "#order")}</pre>
 *
 * <p>To wait for replicas, declare an {@code Idempotency} bean with {@code confirmedBy}.
 */
@Documented
@Reflective(SignatureHints.class)
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
@Retention(RetentionPolicy.RUNTIME)
public @interface Idempotent {
    /** The operation's name. The default is the class and method, so renaming those forgets the results. */
    String name() default "";

    /** A SpEL expression. Include the caller's identity if callers choose the key. A call is refused if the key, or
     * an element of it, is null or blank. */
    String key();

    /** A SpEL expression for the request's content. A known key with other content is refused. */
    String fingerprint() default "";

    /** How long a result is remembered. By default, that of the Idempotency bean: 24 hours. */
    String retention() default "";
}
