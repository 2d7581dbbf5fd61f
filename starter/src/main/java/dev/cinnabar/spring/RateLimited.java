package dev.cinnabar.spring;

import dev.cinnabar.toolkit.limit.WhenDown;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Repeatable;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Limits the calls of a method across all instances. A refused call throws {@link RateLimitExceededException}, which is
 * a 429 with {@code Retry-After} on the web.
 *
 * <pre>{@code @RateLimited(key = "#user", limit = 5, window = "1m")}</pre>
 *
 * <p>The header {@code X-RateLimit-Reset} is in seconds: the window, or after a refusal the time to retry.
 */
@Documented
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
@Retention(RetentionPolicy.RUNTIME)
@Repeatable(RateLimited.All.class)
public @interface RateLimited {
    /** Methods with the same name, kind and window share their counts. By default, each annotation has its own. */
    String name() default "";

    /**
     * A SpEL expression for the subject that is limited. By default, all callers count together. Null refuses the call, as a 400
     * on the web; to let such callers share one limit, end the expression with {@code ?: 'anonymous'}.
     */
    String key() default "";

    /** The calls that are allowed in a window. */
    long limit() default 0;

    /** In place of {@link #limit}: a placeholder such as {@code ${login.limit}}. */
    String limitString() default "";

    /** In place of {@link #limit}: SpEL for this call's limit, such as {@code @plans.quota(#user)}. Zero refuses the call. */
    String limitExpression() default "";

    /** How long a call may wait for a permit before it is refused. */
    String waitFor() default "0s";

    /** Whether a controller's responses, and any refusal, have {@code X-RateLimit-Limit}, {@code -Remaining} and {@code -Reset}. */
    boolean headers() default true;

    String window() default "1s";

    Kind kind() default Kind.SLIDING_WINDOW;

    /** What happens to a call while Redis is down. */
    WhenDown whenDown() default WhenDown.THROW;

    /** Whether a {@link TenantResolver} gives each tenant its own limit. */
    boolean perTenant() default true;

    /** How calls are counted; see {@link dev.cinnabar.toolkit.limit.RateLimiters}. */
    enum Kind {
        SLIDING_WINDOW,
        FIXED_WINDOW,
        TOKEN_BUCKET
    }

    /** Holds several limits of one method. They are asked in order. */
    @Documented
    @Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
    @Retention(RetentionPolicy.RUNTIME)
    @interface All {
        RateLimited[] value();
    }
}
