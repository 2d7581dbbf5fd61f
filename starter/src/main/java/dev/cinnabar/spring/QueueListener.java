package dev.cinnabar.spring;

import dev.cinnabar.spring.internal.SignatureHints;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.aot.hint.annotation.Reflective;

/**
 * Hands a queue's messages to the method, at least once. Returning acknowledges a message, and throwing has it tried
 * again. The one parameter is a {@code T} or a {@code Message<T>}, or a {@code List} of either with {@link #batchSize}.
 * If it returns a future or a publisher, the end of that counts. All attributes may be placeholders.
 *
 * <p>{@code @Locked}, {@code @RateLimited}, {@code @Idempotent} and {@code @Transactional} apply to listeners too. At
 * shutdown all listeners, workers and subscribers stop together with the web server. The delay of a message that went
 * through the outbox counts from when it reaches Redis.
 */
@Documented
@Reflective(SignatureHints.class)
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
@Retention(RetentionPolicy.RUNTIME)
public @interface QueueListener {
    /** The queue's name, as in {@link dev.cinnabar.toolkit.Cinnabar#queue}. */
    String value();

    /** With {@code false}, it is paused until {@link QueueListeners#resume}. */
    String autoStartup() default "true";

    /** How many threads call the method. */
    String concurrency() default "1";

    /** The most messages in one call. If it is set, the parameter is a list. */
    String batchSize() default "";

    /** Deliveries before a message becomes a dead letter. */
    String maxAttempts() default "10";

    /** The pause after a first failure, which doubles up to {@link #maxBackoff}. */
    String backoff() default "1s";

    String maxBackoff() default "5m";

    /** How long after this instance dies its messages go to others. */
    String visibilityTimeout() default "30s";
}
