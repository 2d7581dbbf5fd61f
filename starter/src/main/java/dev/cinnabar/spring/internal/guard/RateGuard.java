package dev.cinnabar.spring.internal.guard;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.cinnabar.spring.RateLimitExceededException;
import dev.cinnabar.spring.RateLimited;
import dev.cinnabar.spring.internal.Expressions;
import dev.cinnabar.spring.internal.GuardedMethod;
import dev.cinnabar.spring.internal.HttpRequests;
import dev.cinnabar.toolkit.internal.base.Arguments;
import dev.cinnabar.toolkit.limit.Decision;
import dev.cinnabar.toolkit.limit.RateLimiter;
import dev.cinnabar.toolkit.limit.RateLimiters;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.stereotype.Controller;
import org.springframework.util.ConcurrentLruCache;
import reactor.core.publisher.Flux;

/** Applies one {@link RateLimited}. */
public final class RateGuard implements Guard {
    private static final int KEPT_LIMITERS = 1024;
    private static final Pattern DIGITS = Pattern.compile("\\d+");
    private static final long MAX_LIMIT = 1_000_000_000_000L;

    private final String name;
    private final Duration window;
    private final Duration wait;
    private final boolean headersAlways;
    private final boolean headersOnRefusal;

    /** The limiter for a call's arguments, or null if its limit is zero. */
    private final Function<Object[], @Nullable RateLimiter> limiter;

    private final Function<Object[], String> subject;
    private final Guard next;

    /** An application's token buckets. A bucket's refill is its limit, so two limits would disagree on how full it is. */
    public static final class Buckets {
        private final Map<List<Object>, Use> first = new ConcurrentHashMap<>();

        private record Use(long limit, String method) {}

        void claim(String name, Duration window, long limit, GuardedMethod method) {
            Use earlier = first.putIfAbsent(List.of(name, window), new Use(limit, method.name()));
            if (earlier != null && earlier.limit != limit) {
                throw new IllegalArgumentException("the bucket '" + name + "' has a limit of " + limit
                        + " here, but of " + earlier.limit + " on " + earlier.method + ". Give each a name of its own");
            }
        }
    }

    public RateGuard(
            RateLimited settings,
            GuardedMethod method,
            String defaultName,
            Buckets buckets,
            RateLimiters limiters,
            Expressions expressions,
            Guard next) {
        this.next = next;
        name = settings.name().isEmpty() ? defaultName : expressions.text(settings.name());
        Function<Object[], String> key = settings.key().isEmpty()
                ? arguments -> ""
                : expressions.key(settings.key(), method, "a value that identifies its caller for the rate limit");
        subject = settings.perTenant() ? key.andThen(expressions.tenants::qualify) : key;
        window = expressions.duration("window", settings.window());
        wait = expressions.duration("waitFor", settings.waitFor());
        Arguments.millis("waitFor", wait);
        headersOnRefusal = settings.headers();
        headersAlways = headersOnRefusal && AnnotatedElementUtils.hasAnnotation(method.owner(), Controller.class);
        RateLimiters withPolicy = limiters.whenDown(settings.whenDown());
        Function<Long, RateLimiter> withLimit = limit -> switch (settings.kind()) {
            case SLIDING_WINDOW -> withPolicy.slidingWindow(name, limit, window);
            case FIXED_WINDOW -> withPolicy.fixedWindow(name, limit, window);
            case TOKEN_BUCKET -> withPolicy.tokenBucket(name, limit, limit, window);
        };
        String expression = settings.limitExpression();
        if (Stream.of(settings.limit() != 0, !settings.limitString().isEmpty(), !expression.isEmpty())
                        .filter(given -> given)
                        .count()
                != 1) {
            throw new IllegalArgumentException("give either a limit of at least 1, limitString or limitExpression");
        }
        if (expression.isEmpty()) {
            long limit = settings.limit() != 0
                    ? settings.limit()
                    : expressions.read("limitString", settings.limitString(), "a whole number", Long::parseLong);
            if (settings.kind() == RateLimited.Kind.TOKEN_BUCKET) {
                buckets.claim(name, window, limit, method);
            }
            RateLimiter only = withLimit.apply(limit);
            limiter = arguments -> only;
        } else {
            var unused = withLimit.apply(1L); // It checks the window now.
            limiter = byExpression(expression, expressions.parse(expression, method), withLimit);
        }
    }

    /** Limits are not stored, so the limiters of all plans share their counts, and a caller's new plan applies at once. */
    private Function<Object[], @Nullable RateLimiter> byExpression(
            String expression, Expressions.Formula formula, Function<Long, RateLimiter> withLimit) {
        ConcurrentLruCache<Long, RateLimiter> byLimit = new ConcurrentLruCache<>(KEPT_LIMITERS, withLimit);
        return arguments -> {
            Object limit = formula.evaluate(arguments);
            // A quota from a token's claim or from the environment is text.
            if (limit instanceof String text && DIGITS.matcher(text.strip()).matches()) {
                limit = Double.valueOf(text);
            }
            if (!(limit instanceof Number number) || number.longValue() < 0) {
                throw new IllegalArgumentException("The limitExpression " + expression + " of '" + name
                        + "' must give a number from 0 up, but gave " + limit);
            }
            // Long.MAX_VALUE is how a plan says that it has no limit.
            return number.longValue() == 0 ? null : byLimit.get(Math.min(number.longValue(), MAX_LIMIT));
        };
    }

    @Override
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
        RateLimiter chosen = limiter.apply(call.getArguments());
        Decision decision = chosen == null ? noneAllowed() : decide(chosen, subject.apply(call.getArguments()));
        enforce(chosen, decision, hasHeaders(decision) ? HttpRequests.responseHeaders(call.getArguments()) : null);
        return next.invoke(call);
    }

    @Override
    public Flux<Object> around(AsyncCall call) {
        RateLimiter chosen = limiter.apply(call.arguments());
        String who = chosen == null ? "" : subject.apply(call.arguments());
        HttpRequests.Headers headers = HttpRequests.responseHeaders(call.arguments());
        Flux<Object> work = next.around(call);
        return call.after(
                () -> chosen == null ? completedFuture(noneAllowed()) : chosen.tryAcquireAsync(who, 1, wait),
                decision -> {
                    enforce(chosen, decision, hasHeaders(decision) ? headers : null);
                    return work;
                },
                spent -> {});
    }

    private Decision noneAllowed() {
        return new Decision(false, 0, window, false);
    }

    private boolean hasHeaders(Decision decision) {
        return decision.allowed() ? headersAlways : headersOnRefusal;
    }

    private void enforce(@Nullable RateLimiter chosen, Decision decision, HttpRequests.@Nullable Headers headers) {
        if (headers != null) {
            RateHeaders.add(headers, chosen == null ? 0 : chosen.limit(), window, decision);
        }
        if (!decision.allowed()) {
            throw new RateLimitExceededException(name, decision.retryAfter());
        }
    }

    private Decision decide(RateLimiter chosen, String who) {
        try {
            return wait.isZero() ? chosen.tryAcquire(who) : chosen.tryAcquire(who, 1, wait);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException("Interrupted while waiting for a permit", e);
        }
    }
}
