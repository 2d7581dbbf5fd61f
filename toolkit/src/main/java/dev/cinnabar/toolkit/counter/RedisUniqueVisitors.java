package dev.cinnabar.toolkit.counter;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.base.Arguments;
import dev.cinnabar.toolkit.internal.key.Key;
import dev.cinnabar.toolkit.internal.protocol.Script;
import java.time.Duration;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.List;

final class RedisUniqueVisitors implements UniqueVisitors {
    private static final Script VISIT = Script.beside(RedisUniqueVisitors.class, "visit.lua");

    private final Redis redis;
    private final Key root;
    private final ZoneId zone;
    private final long keepMillis;

    RedisUniqueVisitors(Redis redis, String name, ZoneId zone, Duration keep) {
        this.redis = redis.refusingEviction("unique visitors", true);
        this.zone = requireNonNull(zone);
        root = redis.keys("visitors").key(name);
        keepMillis = Arguments.positiveMillis("keep", keep);
    }

    @Override
    public void visit(String visitor) {
        visit(visitor, LocalDate.ofInstant(redis.clock().instant(), zone));
    }

    @Override
    public void visit(String visitor, LocalDate day) {
        long expiresAt = day.plusDays(1).atStartOfDay(zone).toInstant().toEpochMilli() + keepMillis;
        redis.eval(
                VISIT,
                key(day),
                Arguments.id("visitor", visitor),
                expiresAt - redis.clock().millis());
    }

    @Override
    public long today() {
        LocalDate today = LocalDate.ofInstant(redis.clock().instant(), zone);
        return between(today, today);
    }

    @Override
    public long between(LocalDate first, LocalDate last) {
        Arguments.between("The number of days", last.toEpochDay() - first.toEpochDay() + 1, 1, Arguments.MAX_BATCH);
        List<Key> later =
                first.plusDays(1).datesUntil(last.plusDays(1)).map(this::key).toList();
        return redis.lagTolerant().call("PFCOUNT", key(first), later).asLong();
    }

    private Key key(LocalDate day) {
        return root.child("day", day.toString());
    }
}
