package dev.cinnabar.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cinnabar.spring.RateLimited;
import dev.cinnabar.spring.internal.advice.GuardAdvisor;
import dev.cinnabar.toolkit.limit.RateLimiters;
import io.github.bucket4j.BucketConfiguration;
import io.github.bucket4j.distributed.ExpirationAfterWriteStrategy;
import io.github.bucket4j.distributed.proxy.ProxyManager;
import io.github.bucket4j.redis.lettuce.Bucket4jLettuce;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;

/** A limit that depends on the caller's plan: through the annotation and its SpEL, beside Bucket4j called directly. */
public final class QuotasBench {
    private static final Duration PERIOD = Duration.ofSeconds(1);

    private QuotasBench() {}

    /** The limited method. */
    public static class Api {
        @RateLimited(key = "#p0", limitExpression = "1000 * (1 + #p0 % 3)", kind = RateLimited.Kind.TOKEN_BUCKET)
        public void call(int caller) {}
    }

    public static void main(String[] args) {
        try (Arena arena = new Arena()) {
            DefaultListableBeanFactory beans = new DefaultListableBeanFactory();
            RateLimiters limiters = arena.cinnabar().rateLimiters();
            beans.registerSingleton("limiters", limiters);
            ProxyFactory proxy = new ProxyFactory(new Api());
            proxy.addAdvisor(new GuardAdvisor(beans));
            Api api = (Api) proxy.getProxy();
            ProxyManager<byte[]> bucket4j = Bucket4jLettuce.casBasedBuilder(arena.lettuce())
                    .expirationAfterWrite(ExpirationAfterWriteStrategy.basedOnTimeForRefillingBucketUpToMax(PERIOD))
                    .build();
            new Race("1,000 callers on three plans")
                    .add("Cinnabar", (thread, count) -> api.call(anyCaller()))
                    .add("Bucket4j", (thread, count) -> {
                        int caller = anyCaller();
                        bucket4j.getProxy(("caller-" + caller).getBytes(UTF_8), () -> plan(1000L * (1 + caller % 3)))
                                .tryConsumeAndReturnRemaining(1);
                    })
                    .run();
        }
    }

    private static int anyCaller() {
        return ThreadLocalRandom.current().nextInt(1000);
    }

    private static BucketConfiguration plan(long quota) {
        return BucketConfiguration.builder()
                .addLimit(limit -> limit.capacity(quota).refillGreedy(quota, PERIOD))
                .build();
    }
}
