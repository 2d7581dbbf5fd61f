package dev.cinnabar.shop.lab;

import java.time.Duration;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;
import org.springframework.data.redis.core.StringRedisTemplate;

/** Cache-aside as it is usually written: ask Redis, or else ask the database and store what it found. */
final class PlainCache {
    private final String prefix = "shop:lab:plain:" + UUID.randomUUID() + ":";
    private final StringRedisTemplate redis;
    private final Duration lifetime;
    private final Run run;
    private final Traffic traffic;

    PlainCache(StringRedisTemplate redis, Duration lifetime, Run run, Traffic traffic) {
        this.redis = redis;
        this.lifetime = lifetime;
        this.run = run;
        this.traffic = traffic;
    }

    void warm(List<Long> ids) {
        ids.forEach(id -> redis.opsForValue().set(prefix + id, Items.nameOf(id), lifetime));
    }

    @Nullable
    String get(long id) {
        String name;
        try {
            name = redis.opsForValue().get(prefix + id);
        } catch (DataAccessException redisIsDown) {
            return run.query(id);
        }
        if (name != null) {
            traffic.countPlainRedisHit();
            return name;
        }
        name = run.query(id);
        if (name != null) {
            redis.opsForValue().set(prefix + id, name, lifetime);
        }
        return name;
    }
}
