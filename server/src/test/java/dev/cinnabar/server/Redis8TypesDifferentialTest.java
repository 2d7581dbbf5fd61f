package dev.cinnabar.server;

import dev.cinnabar.testing.Peer;
import org.junit.jupiter.api.Test;

class Redis8TypesDifferentialTest {
    @Test
    void streamsAnswerAsRedisDoes() {
        var latest = new int[1];
        new Differential()
                .against(Peer.REDIS_8_8)
                .option("stream-node-max-entries", "4")
                .garbledPercent(3)
                .pool("group", "g1", "g1", "g2")
                .pool("who", "ann", "bob")
                .pool("next", random -> ++latest[0])
                .pool("id", random -> Math.max(1, latest[0] + 1 - random.nextInt(12)))
                .pool("refs", "KEEPREF", "DELREF", "ACKED", "acked")
                .pool("n", random -> random.nextInt(6))
                .pool("length", random -> 2 + random.nextInt(14))
                .templates("!XADD s $next f v\n".repeat(4) + """
                        !XADD s ?$refs MAXLEN,$length|MINID,$id|MAXLEN,~,$length $next f v
                        XTRIM s MAXLEN,$length|MINID,$id|MAXLEN,~,$length|MINID,~,$id ?LIMIT,$n ?$refs
                        XDEL s $id
                        XDELEX s|none ?$refs IDS 2 $id $id
                        XACKDEL s $group ?$refs IDS 2 $id $id
                        XNACK s $group SILENT|FAIL|FATAL IDS 2 $id $id ?FORCE ?RETRYCOUNT,$n
                        XGROUP CREATE s $group $id|0 MKSTREAM ?ENTRIESREAD,$length
                        XGROUP SETID s $group $id ?ENTRIESREAD,$length
                        XGROUP DELCONSUMER s $group $who
                        XREADGROUP GROUP $group $who ?COUNT,$n ?NOACK STREAMS s >|>|0
                        !XREADGROUP GROUP $group $who CLAIM 0 STREAMS s 0
                        XACK s $group $id $id
                        XCLAIM s $group $who 0|9999999 $id ?FORCE ?JUSTID
                        !XAUTOCLAIM s $group $who 0|9999999 - ?JUSTID
                        XREAD STREAMS s +
                        XPENDING s $group
                        XINFO GROUPS s
                        XRANGE s - +
                        XCFGSET s|none ?IDMP-DURATION,$n ?IDMP-MAXSIZE,$n
                        !XIDMPRECORD s|none $who $n 0-1|x
                        !XADD s IDMP,$who,$n|IDMPAUTO,$who 1-1 f v
                        """)
                .run(1, 1500);
    }

    /** The last ID lies in the future, so the automatic ones do not depend on the clock. */
    @Test
    void idempotentAdditionsAnswerAsRedisDoes() {
        new Differential()
                .against(Peer.REDIS_8_8)
                .option("stream-idmp-maxsize", "3")
                .garbledPercent(0)
                .pool("who", "ann", "bob")
                .pool("n", random -> 1 + random.nextInt(5))
                .pool("id", random -> "9999999999999-" + random.nextInt(40))
                .templates("""
                        XADD s 9999999999999-0 f v
                        XADD s NOMKSTREAM IDMP $who $n ?MAXLEN,9 * f v
                        XADD s NOMKSTREAM IDMPAUTO $who * a,$n,b,1|b,1,a,$n
                        XADD s NOMKSTREAM IDMPAUTO $who * a $n
                        XIDMPRECORD s $who $n $id
                        XCFGSET s IDMP-MAXSIZE 3|3|3|3|2
                        XLEN s
                        """)
                .run(2, 300);
    }

    @Test
    void arraysAnswerAsRedisDoes() {
        new Differential()
                .against(Peer.REDIS_8_8)
                .pool("key", "a", "a", "b")
                .pool("index", random -> switch (random.nextInt(12)) {
                    case 0 -> random.nextInt(700);
                    case 1 -> Long.toUnsignedString(-1L - random.nextInt(4));
                    default -> random.nextInt(12);
                })
                .pool(
                        "value",
                        "",
                        "a",
                        "Ab",
                        "a b",
                        "7",
                        "-300",
                        "007",
                        "1.5",
                        "-0.25",
                        "1e3",
                        "4294967296",
                        "x".repeat(40))
                .pool("size", "5", "5", "5", "3", "9")
                .pool("n", random -> random.nextInt(12))
                .templates("""
                        ARSET $key $index +$value
                        ARMSET $key +$index,$value
                        ARINSERT $key $value ?$value
                        ARRING $key $size $value ?$value
                        ARRING $key 5 $value
                        ARSEEK $key $index
                        ARDEL $key $index ?$index
                        ARDELRANGE $key $index $index ?$index,$index
                        ARGET $key $index
                        ARMGET $key $index $index
                        ARGETRANGE $key $index $index
                        ARSCAN $key $index $index ?LIMIT,$n
                        ARLASTITEMS $key $n ?REV
                        AROP $key $index $index SUM|MIN|MAX|AND|OR|XOR|USED|MATCH,$value
                        ARLEN|ARCOUNT|ARNEXT|TYPE $key
                        ARGREP $key -|+|$index -|+|$index MATCH,b|EXACT,ab|GLOB,[A-B]* ?MATCH,a ?AND|OR ?NOCASE ?WITHVALUES ?LIMIT,$n
                        ARGREP $key - + RE ^a.?b|\\d{3}|\\<b|[[:upper:]]|x{41}|^-?[0-9.]+|(a|a**|[b-a]|a\\>|(?i)ab ?NOCASE
                        COPY a b REPLACE
                        """)
                .run(3, 1500);
    }
}
