package dev.cinnabar.bench;

import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.counter.CheckIns;
import dev.cinnabar.toolkit.counter.Counters;
import dev.cinnabar.toolkit.counter.IdGenerator;
import dev.cinnabar.toolkit.counter.UniqueVisitors;
import java.time.Duration;
import java.time.ZoneOffset;
import org.redisson.api.RedissonClient;

/** Counters, visitors, check-ins and ids against Redisson's nearest objects. */
public final class CounterBench {
    private CounterBench() {}

    public static void main(String[] args) {
        try (Arena arena = new Arena()) {
            Cinnabar cinnabar = arena.cinnabar();
            RedissonClient redisson = arena.redisson();
            Counters counters = cinnabar.counters("c");
            UniqueVisitors visitors = cinnabar.uniqueVisitors("v", ZoneOffset.UTC, Duration.ofDays(1));
            CheckIns checkIns = cinnabar.checkIns("c", ZoneOffset.UTC);
            IdGenerator ids = cinnabar.ids("i");
            var theirIds = redisson.getIdGenerator("i");
            for (Spread spread : Spread.values()) {
                spread.race("Add")
                        .add("Cinnabar", (thread, count) -> counters.add(spread.key(), 2))
                        .add(
                                "Redisson",
                                (thread, count) ->
                                        redisson.getAtomicLong(spread.key()).addAndGet(2))
                        .run(1, 32);
                spread.race("Check in")
                        .add("Cinnabar", (thread, count) -> checkIns.checkIn(spread.key()))
                        .add(
                                "Redisson",
                                (thread, count) ->
                                        redisson.getBitSet("in" + spread.key()).set(100))
                        .run(1, 32);
            }
            new Race("Visit")
                    .add("Cinnabar", (thread, count) -> visitors.visit("v" + count))
                    .add(
                            "Redisson",
                            (thread, count) -> redisson.getHyperLogLog("v").add("v" + count))
                    .run(1, 32);
            new Race("Next id")
                    .add("Cinnabar", (thread, count) -> ids.next())
                    .add("Redisson", (thread, count) -> theirIds.nextId())
                    .run(1, 32);
        }
    }
}
