package dev.cinnabar.server;

import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The five basic types against real Valkey, at sizes on both sides of each change of encoding. */
class CoreDifferentialTest {
    private static final int COMMANDS = Integer.getInteger("differential.commands", 5000);

    private static final String KEYS = """
            DEL $key
            EXISTS +$key
            TYPE $key
            RENAME|RENAMENX $key $key
            COPY $key $key ?REPLACE
            EXPIREAT $key $future ?NX|XX|GT|LT
            PERSIST|EXPIRETIME|PEXPIRETIME $key
            """;

    private static final String STRINGS = """
            SET $key $value ?NX|XX|IFEQ,$value ?GET ?EXAT,$future|KEEPTTL
            SET $key $value|$integer
            GET|GETDEL|STRLEN $key
            GETEX $key ?PERSIST|EXAT,$future
            SETNX|GETSET|APPEND|DELIFEQ $key $value
            MSET|MSETNX +$key,$value
            MSETEX 2 $key $value $key $value ?NX|XX ?EXAT,$future|KEEPTTL
            MGET +$key
            SETRANGE $key $index $value
            GETRANGE $key $index $index
            INCR|DECR $key
            INCRBY|DECRBY $key $integer
            """;

    private static final String HASHES = """
            HSET|HMSET $key +$member,$value
            HSET $key +$member,$integer
            HSETNX $key $member $value
            HGET|HEXISTS|HSTRLEN $key $member
            HMGET|HDEL $key +$member
            HGETDEL $key FIELDS 2 $member $member
            HINCRBY $key $member $integer
            HLEN $key
            ~~HGETALL $key
            ~HKEYS|HVALS $key
            ~!HRANDFIELD $key 100000
            """;

    private static final String LISTS = """
            LPUSH|RPUSH $key +$value
            LPUSH|RPUSH|LPUSHX|RPUSHX $key +$member
            LPUSH|RPUSH $key +$integer|$edge
            LINSERT $key BEFORE|AFTER $integer|$edge $edge
            LREM $key $index $integer|$edge
            LPOS $key $integer|$edge ?RANK,$index ?COUNT,$count
            LPOP|RPOP $key ?$count
            LRANGE $key $index $index
            LRANGE $key 0 -1
            LTRIM $key $count -3
            LINDEX $key $index
            LSET $key $index $value
            LINSERT $key BEFORE|AFTER $member $value
            LREM $key $index $member|$value
            LPOS $key $member|$value ?RANK,$index ?COUNT,$count ?MAXLEN,$count
            LMOVE $key $key LEFT|RIGHT LEFT|RIGHT
            RPOPLPUSH $key $key
            LMPOP 2 $key $key LEFT|RIGHT ?COUNT,$count
            LLEN $key
            """;

    private static final String SETS = """
            SADD $key +$member
            SADD $key +$integer
            SADD|SREM $key $edge
            SREM|SMISMEMBER $key +$member|$integer
            SISMEMBER $key $member|$integer
            SMOVE $key $key $member|$integer
            SCARD $key
            ~SMEMBERS $key
            ~SINTER|SUNION|SDIFF $key ?$key ?$key
            SINTERSTORE|SUNIONSTORE|SDIFFSTORE $key $key ?$key ?$key
            SINTERCARD 2 $key $key ?LIMIT,$count
            ~!SRANDMEMBER $key 100000
            """;

    private static final String SORTED_SETS = """
            ZADD $key +$score,$member
            ZADD $key +$score,$member
            ZADD $key ?NX|XX ?GT|LT ?CH +$score,$member
            ZADD $key ?NX|XX ?GT|LT INCR $score $member
            ZINCRBY $key $score $member
            ZREM|ZMSCORE $key +$member
            ZSCORE $key $member
            ZRANK|ZREVRANK $key $member ?WITHSCORE
            ZCARD $key
            ZRANGE $key $index $index ?REV ?WITHSCORES
            ZREVRANGE $key $index $index ?WITHSCORES
            ZRANGE $key $bound $bound BYSCORE ?REV ?LIMIT,$count,$index ?WITHSCORES
            ZRANGEBYSCORE|ZREVRANGEBYSCORE $key $bound $bound ?WITHSCORES ?LIMIT,$count,$index
            ZCOUNT|ZCOUNT|ZREMRANGEBYSCORE $key $bound $bound
            ZREMRANGEBYRANK $key $count $count
            ZRANGESTORE $key $key $index $index ?REV
            ZPOPMIN|ZPOPMAX $key ?$count
            ZMPOP 2 $key $key MIN|MAX ?COUNT,$count
            ZUNION|ZINTER 2 $key $key ?WEIGHTS,2,0.5 ?AGGREGATE,MIN|AGGREGATE,MAX ?WITHSCORES
            ZDIFF 3 $key $key $key ?WITHSCORES
            ZUNIONSTORE|ZINTERSTORE|ZDIFFSTORE $key 2 $key $key
            ZINTERCARD 2 $key $key ?LIMIT,$count
            """;

    private static Differential commands(String templates) {
        return new Differential()
                .templates(templates)
                .pool("key", "a", "b", "c", "d\u00ff", "k".repeat(300))
                .pool("future", "4102444800", "4102444801", "5000000000")
                .pool("member", random -> "m" + random.nextInt(700) + (random.nextInt(400) == 0 ? "x".repeat(70) : ""))
                .pool("value", CoreDifferentialTest::value)
                .pool(
                        "integer",
                        random -> random.nextInt(20) == 0
                                ? random.nextLong() >> random.nextInt(50)
                                : random.nextInt(900) - 100)
                .pool("edge", CoreDifferentialTest::edge)
                .pool("index", random -> random.nextBoolean() ? random.nextInt(11) - 5 : random.nextInt(600) - 300)
                .pool("count", random -> random.nextInt(12))
                .pool("score", CoreDifferentialTest::score)
                .pool("bound", random -> (random.nextBoolean() ? "(" : "") + score(random));
    }

    private static String value(Random random) {
        int[] longest = {3, 3, 3, 20, 20, 64, 66, 300, 9000};
        return "v".repeat(random.nextInt(1 + longest[random.nextInt(random.nextInt(10) == 0 ? longest.length : 6)]));
    }

    /** On either side of where a stored integer or text takes another form. */
    private static String edge(Random random) {
        String[] odd = {"-0", "007", "+1", "1 ", "9223372036854775808", "7".repeat(246), "7".repeat(247)};
        return random.nextInt(6) == 0
                ? odd[random.nextInt(odd.length)]
                : "" + ((random.nextBoolean() ? 1L : -1L) * (128L << (8 * random.nextInt(8))) + random.nextInt(3) - 1);
    }

    /** Quarters, so that sums are exact and print the same in every shortest form. */
    private static String score(Random random) {
        return random.nextInt(40) == 0 ? (random.nextBoolean() ? "inf" : "-inf") : "" + (random.nextInt(200) - 50.25);
    }

    @ParameterizedTest
    @ValueSource(strings = {STRINGS, HASHES, LISTS, SETS, SORTED_SETS})
    void eachTypeAnswersAsValkeyDoes(String templates) {
        commands(templates.repeat(8) + KEYS).run(1, COMMANDS);
    }

    @ParameterizedTest
    @ValueSource(ints = {20, 700})
    void scoresChangeBetweenIntegersOfEachWidthAndFractions(int members) {
        commands("""
                        ZADD $key +$wide,$few
                        ZADD $key +$wide,$few
                        ZREM|ZMSCORE $key +$few
                        ZRANK $key $few WITHSCORE
                        ZRANGE $key 0 -1 ?REV WITHSCORES
                        ZCOUNT $key $wide $wide
                        ZUNIONSTORE $key 2 $key $key AGGREGATE MAX
                        COPY $key $key REPLACE
                        """)
                .pool("few", random -> "m" + random.nextInt(members))
                .pool(
                        "wide",
                        random -> random.nextInt(8) == 0 ? score(random) : random.nextLong() >> random.nextInt(11, 64))
                .run(5, COMMANDS / 4);
    }

    @Test
    void oneCommandAddsMoreMembersThanAPackedCollectionHolds() {
        commands("""
                        SADD set %s
                        SADD set %s
                        ZADD sorted ?NX|XX %s
                        HSET hash %s
                        SADD set $member|$integer
                        ZADD sorted $score $member
                        HSET hash $member $value
                        DEL set|sorted|hash
                        ~SMEMBERS set
                        ZRANGE sorted 0 -1 WITHSCORES
                        ~~HGETALL hash
                        """.formatted(
                                "$member ".repeat(130).strip(),
                                "$integer ".repeat(130).strip(),
                                "$score $member ".repeat(130).strip(),
                                "$member $integer ".repeat(520).strip()))
                .run(6, 200);
    }

    @Test
    void typesMeetOnTheSameKeys() {
        commands(STRINGS + HASHES + LISTS + SETS + SORTED_SETS + KEYS.repeat(3)
                        + "MOVE $key 0|1\nSWAPDB 0 1\nDBSIZE\n~KEYS *|[ab]|?")
                .garbledPercent(20)
                .run(2, COMMANDS);
    }

    @Test
    void rangesByMemberAnswerAsValkeyDoes() {
        commands("""
                ZADD $key +0,$member
                ZRANGE $key $name $name BYLEX ?REV ?LIMIT,$count,$index
                ZRANGEBYLEX|ZREVRANGEBYLEX|ZLEXCOUNT|ZLEXCOUNT|ZREMRANGEBYLEX $key $name $name
                ZRANK $key $member
                """)
                .pool(
                        "name",
                        random -> random.nextInt(8) == 0
                                ? (random.nextBoolean() ? "-" : "+")
                                : (random.nextBoolean() ? "(m" : "[m") + random.nextInt(700))
                .garbledPercent(0)
                .run(3, COMMANDS / 2);
    }

    @Test
    void numbersAndSubsequencesAnswerAsValkeyDoes() {
        commands("""
                ZADD z $number m
                ZSCORE z m
                INCRBYFLOAT f $quarter
                HINCRBYFLOAT h f $quarter
                MSET a $text b $text
                LCS a b ?LEN|IDX ?MINMATCHLEN,2 ?WITHMATCHLEN
                ~KEYS $glob
                """)
                .pool("number", random -> (1 + random.nextInt(99_999)) + "e" + (random.nextInt(32) - 20))
                .pool("quarter", random -> (random.nextInt(4000) - 2000) / 4.0)
                .pool("text", random -> letters(random, "abc", 12))
                .pool("glob", random -> letters(random, "[]^-\\az", 4) + "z")
                .garbledPercent(0)
                .run(4, COMMANDS / 2);
    }

    private static String letters(Random random, String alphabet, int longest) {
        return random.ints(random.nextInt(longest + 1), 0, alphabet.length())
                .mapToObj(i -> alphabet.substring(i, i + 1))
                .collect(Collectors.joining());
    }
}
