package dev.cinnabar.server;

import static java.util.stream.Collectors.joining;

import java.util.Random;
import org.junit.jupiter.api.Test;

/** Commands that work in batches, words or runs, against real Valkey on inputs that span many of them. */
class LargeInputsDifferentialTest {
    private static String letters(Random random, int most, char lastLetter) {
        return random.ints(random.nextInt(most), 'a', lastLetter + 1)
                .mapToObj(Character::toString)
                .collect(joining());
    }

    @Test
    void longestCommonSubsequences() {
        new Differential()
                .pool("text", random -> letters(random, 400, (char) ('a' + random.nextInt(20))))
                .templates("""
                        !SET a|b $text
                        LCS a b ?IDX
                        """)
                .run(1, 400);
    }

    @Test
    void sortingTextsThatBeginAlike() {
        new Differential()
                .pool("text", random -> letters(random, 12, 'b'))
                .templates("""
                        !RPUSH list +$text
                        !SORT list ALPHA ?DESC ?LIMIT,3,40
                        """)
                .run(2, 300);
    }

    @Test
    void sortingThousandsOfNumbersWithAndWithoutTies() {
        new Differential()
                .pool("fill", "for i = 1, 2500 do redis.call('rpush', 'list', (i * 7919 % ARGV[1] - 20) / ARGV[2]) end")
                .templates("""
                        !EVAL $fill 0 3|50|100000 1|8
                        !DEL list
                        !SORT list ?ALPHA ?DESC ?LIMIT,900,700
                        """)
                .run(4, 50);
    }

    @Test
    void sortingIntegersOfEveryWidthInEveryType() {
        String fill = "redis.call('del', 'k') for i = 1, 2500 do"
                + " local n = string.format('%.0f', (i * 7919 % 2503 - 1200) * ARGV[2])"
                + " if ARGV[1] == 'zadd' then redis.call('zadd', 'k', i, n) else redis.call(ARGV[1], 'k', n) end end";
        new Differential().pool("fill", fill).templates("""
                        !EVAL $fill 0 rpush|sadd|zadd 1|3000001|7000000000001|7000000000000001
                        !SORT k ?DESC ?LIMIT,900,700
                        """).run(5, 40);
    }

    @Test
    void algebraAndCopiesOfSetsOfEverySize() {
        String fill = "for i = 1, ARGV[1] do redis.call('sadd', KEYS[1], ARGV[3] .. i * ARGV[2]) end";
        new Differential()
                .pool("key", "a", "b", "c")
                .pool("fill", fill)
                .pool("size", "5", "100", "400", "5000")
                .pool("prefix", "", "", "-", "m", "9999999999", "m".repeat(70))
                .templates("""
                        !EVAL $fill 1 $key $size 1|2|3 $prefix
                        !DEL $key
                        !COPY $key out REPLACE
                        ~!SINTER|SUNION|SDIFF $key $key ?$key
                        !SINTERSTORE|SUNIONSTORE|SDIFFSTORE out|$key $key $key ?$key
                        !SISMEMBER out 6|m6|-6
                        ~!SMEMBERS out
                        !ZINTERSTORE sorted 2 $key $key
                        !COPY sorted copy REPLACE
                        !ZRANK copy 6|m6|-6 WITHSCORE
                        """)
                .run(3, 400);
    }
}
