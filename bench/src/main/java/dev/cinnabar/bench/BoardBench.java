package dev.cinnabar.bench;

import dev.cinnabar.toolkit.Cinnabar;
import org.redisson.api.RedissonClient;

/** Boards against Redisson's sorted set, which has no shared ranks. */
public final class BoardBench {
    private BoardBench() {}

    public static void main(String[] args) {
        try (Arena arena = new Arena()) {
            Cinnabar cinnabar = arena.cinnabar();
            RedissonClient redisson = arena.redisson();
            for (Spread spread : Spread.values()) {
                spread.race("Increment")
                        .add(
                                "Cinnabar",
                                (thread, count) ->
                                        cinnabar.leaderboard(spread.key()).increment("m" + count % 1000, 1 + thread))
                        .add(
                                "Redisson",
                                (thread, count) -> redisson.getScoredSortedSet(spread.key())
                                        .addScore("m" + count % 1000, 1 + thread))
                        .run(1, 32);
                spread.race("Top 10")
                        .add(
                                "Cinnabar",
                                (thread, count) ->
                                        cinnabar.leaderboard(spread.key()).top(10))
                        .add(
                                "Redisson",
                                (thread, count) -> redisson.getScoredSortedSet(spread.key())
                                        .entryRangeReversed(0, 9))
                        .run(1, 32);
            }
        }
    }
}
