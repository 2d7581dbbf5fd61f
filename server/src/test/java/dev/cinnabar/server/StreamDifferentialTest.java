package dev.cinnabar.server;

import org.junit.jupiter.api.Test;

class StreamDifferentialTest {
    @Test
    void streamsAnswerAsValkeyDoes() {
        var latest = new int[1];
        new Differential()
                .option("stream-node-max-entries", "4")
                .garbledPercent(2)
                .pool("key", "s1", "s1", "s2")
                .pool("group", "g1", "g1", "g2")
                .pool("who", "ann", "bob", "cy")
                .pool("next", random -> (latest[0] += random.nextInt(2)) + (random.nextInt(9) == 0 ? "-1" : "-*"))
                .pool("id", random -> Math.max(0, latest[0] + 1 - random.nextInt(14)) + "-" + random.nextInt(2))
                .pool("millis", random -> Math.max(0, latest[0] - random.nextInt(14)))
                .pool("open", random -> "(" + Math.max(0, latest[0] - random.nextInt(14)))
                .pool("last", "$")
                .pool("n", random -> random.nextInt(6))
                .pool("length", random -> random.nextInt(30))
                .pool("field", "a", "a", "a", "b")
                .pool("value", "", "7", "-300", "text")
                .templates("""
                        !XADD $key $next $field $value
                        !XADD $key $next $field $value
                        !XADD $key $next a $value b $value
                        !XADD $key ?NOMKSTREAM $next $field $value ?$field
                        !XADD $key MAXLEN|MAXLEN,=|MAXLEN,~ $length ?LIMIT,$n $next $field $value
                        XTRIM $key MAXLEN,$length|MINID,$id
                        XLEN $key
                        XDEL $key $id ?$id
                        XRANGE $key -|$id|$millis|$open +|$id|$millis|$open ?COUNT,$n
                        XREVRANGE $key +|$id|$millis|$open -|$id|$millis|$open ?COUNT,$n
                        XREAD ?COUNT,$n STREAMS s1 s2 $id|$last|+ $millis|$last|+
                        XGROUP CREATE $key $group $id|$last|0 ?MKSTREAM ?ENTRIESREAD,$n
                        XGROUP SETID $key $group $id|$last|- ?ENTRIESREAD,$length
                        XGROUP CREATECONSUMER|DELCONSUMER $key $group $who
                        XGROUP DESTROY $key g2
                        XREADGROUP GROUP $group $who ?COUNT,$n ?NOACK STREAMS $key >
                        XREADGROUP GROUP $group $who ?COUNT,$n STREAMS s1 s2 >|0 >|$id
                        XACK $key $group +$id
                        XPENDING $key $group
                        XCLAIM $key $group $who 0|9999999 +$id ?FORCE ?JUSTID ?RETRYCOUNT,$n ?LASTID,$id
                        !XAUTOCLAIM $key $group $who 0|9999999 -|$id|$open ?COUNT,$n ?JUSTID
                        XINFO GROUPS $key
                        !XSETID s2 $id ?ENTRIESADDED,$length ?MAXDELETEDID,$millis
                        COPY s1 s2 ?REPLACE
                        """)
                .run(1, 6000);
    }

    @Test
    void roughTrimmingTakesWholeNodesAsValkeyDoes() {
        var latest = new int[1];
        new Differential()
                .option("stream-node-max-entries", "5")
                .pool("next", random -> ++latest[0])
                .pool("id", random -> Math.max(0, latest[0] - random.nextInt(60)))
                .pool("n", random -> random.nextInt(12))
                .pool("length", random -> random.nextInt(80))
                .templates("!XADD s $next f v\n".repeat(12) + """
                        XDEL s $id
                        XTRIM s MAXLEN,~,$length|MINID,~,$id ?LIMIT,$n
                        !XADD s MINID ~ $id $next f v
                        XRANGE s - + COUNT 1
                        """)
                .run(2, 2000);
    }

    @Test
    void fieldExpiryAnswersAsValkeyDoes() {
        new Differential()
                .garbledPercent(0)
                .pool("key", "h1", "h2")
                .pool("field", "a", "b", "c", "d", "e")
                .pool("value", "1", "22", "text", "x".repeat(300))
                .pool("second", random -> 4_000_000_000L + random.nextInt(4))
                .pool("milli", random -> 4_000_000_000_000L + random.nextInt(4000))
                .templates("""
                        HSET $key +$field,$value
                        HSETNX $key $field $value
                        HSETEX $key ?NX|XX ?FNX|FXX ?KEEPTTL|EXAT,$second|PXAT,$milli|PXAT,1|EX,-1 FIELDS 2 $field $value $field $value
                        HSETEX $key PXAT $milli ?KEEPTTL|PERSIST FIELDS 1|1|0|2|x $field $value
                        HGETEX $key ?PERSIST|EXAT,$second|PXAT,$milli|EX,0|NX FIELDS 2 $field $field
                        HEXPIREAT $key $second|$second|0|-1 ?NX|XX|GT|LT ?XX FIELDS 2 $field $field
                        HPEXPIREAT $key $milli ?NX|XX|GT|LT FIELDS|FIELDS|FIELD 1|1|2 $field
                        HEXPIRETIME $key FIELDS 5 a b c d e
                        HPEXPIRETIME $key FIELDS 5|5|4 a b c d e
                        HPERSIST $key FIELDS 1|1|-1 $field
                        HINCRBY $key $field 3
                        HINCRBYFLOAT $key $field 0.5
                        HDEL $key $field
                        HGETDEL $key FIELDS 1 $field
                        HSTRLEN $key $field
                        HEXISTS $key $field
                        HLEN $key
                        ~~HGETALL $key
                        ~HRANDFIELD $key 9
                        COPY $key $key REPLACE
                        RENAME $key $key
                        """)
                .run(3, 4000);
    }
}
