package dev.cinnabar.server.persistence;

import dev.cinnabar.testing.RespClient.Reply;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;

/**
 * Makes requests for one command. Its entry in COMMAND gives their length and the places of the keys. Where chance would
 * seldom get past the syntax, most start from a shape, in which {@code K} is a key, {@code N} a number, {@code W} a word,
 * {@code I} a stream id, and {@code a/b} a choice.
 */
public final class RandomRequests {
    private static final List<String> KEYS = List.of(
            "string",
            "number",
            "list",
            "longlist",
            "set",
            "integers",
            "bigset",
            "hash",
            "bighash",
            "timedhash",
            "zset",
            "bigzset",
            "places",
            "stream",
            "array",
            "visitors",
            "bloom",
            "cuckoo",
            "sketch",
            "top",
            "digest",
            "json",
            "absent");
    private static final Map<String, String> EXTENSION_KEYS =
            Map.of("bf", "bloom", "cf", "cuckoo", "cms", "sketch", "topk", "top", "tdigest", "digest", "json", "json");
    private static final String[] SMALL = "0 1 1 1 2 2 3 5 -1 -1 -2 10 100".split(" ");
    private static final String[] EXTREME =
            ("255 256 65535 65536 2147483647 2147483648 -2147483648 -2147483649 4294967295"
                            + " 4294967296 4611686018427387904 9223372036854775807 9223372036854775806 -9223372036854775807"
                            + " -9223372036854775808 18446744073709551615 1800000500 1800000500000 0.5 -0 1e308 -1e308 5e-324 inf"
                            + " -inf nan (1")
                    .split(" ");
    private static final String[] WORDS = {"a", "a", "b", "c", "1", "2", "", "*", "\0\377\r\n", "w".repeat(300)};
    private static final String[] IDS =
            "0 1 1-1 2-1 3-1 9-* * * - + $ > (1-1 18446744073709551615-18446744073709551615".split(" ");
    private static final String[] OPTIONS =
            ("NX XX GT LT CH INCR GET KEEPTTL PERSIST EX PX EXAT PXAT COUNT LIMIT MATCH REV"
                            + " WITHSCORES WITHVALUES BYSCORE LEFT RIGHT MIN MAX REPLACE BIT BYTE RANK MAXLEN IDX LEN FULL - +")
                    .split(" ");
    private static final List<String[]> SHAPES =
            """
            set: K W EX/PX/EXAT/PXAT/IFEQ N NX/XX/GET
            getex: K EX/PX/EXAT/PXAT N
            msetex: 2 K W K W EX/PX/PXAT N NX/XX
            copy: K K REPLACE DB N
            linsert: K BEFORE/AFTER W W
            b?lmove: K K LEFT/RIGHT LEFT/RIGHT N
            [lz]mpop: 2 K K LEFT/RIGHT/MIN/MAX COUNT N
            b[lz]mpop: N 2 K K LEFT/RIGHT/MIN/MAX COUNT N
            zadd: K NX/XX/GT/LT/CH/INCR N W N W
            z(union|inter|diff)store: K 2 K K WEIGHTS N N AGGREGATE SUM/MIN/MAX
            z(union|inter|diff)|[sz]intercard: 2 K K WITHSCORES/LIMIT N
            zrangestore: K K N N BYSCORE REV LIMIT N N
            z(rev)?range(byscore)?: K N N BYSCORE/WITHSCORES LIMIT N N
            z(rev)?rangebylex|zlexcount: K -/+/[a/(b -/+/[c/( LIMIT N N
            h(p?expire(at)?): K N FIELDS 2 W W
            h(p?ttl|p?expiretime|persist|getdel): K FIELDS 2 W W
            hgetex: K EX/PX/EXAT/PXAT N FIELDS 2 W W
            hsetex: K FNX/FXX/NX/XX EX/PX/EXAT/PXAT N FIELDS 2 W W W W
            sort(_ro)?: K ALPHA/DESC BY nosort/* STORE K LIMIT N N GET #/*->a
            bitop: AND/OR/XOR/NOT K K K
            bitfield(_ro)?: K OVERFLOW WRAP/SAT/FAIL SET/INCRBY/GET i64/u63/i1/u8 N N
            bit(pos|count): K N N N/BIT BIT/BYTE
            geoadd: K N N W N N W
            geosearch: K FROMLONLAT N N BYRADIUS N km COUNT N ANY WITHDIST
            geosearchstore: K K FROMMEMBER W BYBOX N N km COUNT N STOREDIST
            georadius(_ro)?: K N N N km COUNT N STORE K
            georadiusbymember(_ro)?: K W N km STOREDIST K
            xadd: K MAXLEN/MINID ~/= N I W W
            xadd: K IDMP W W MAXLEN N DELREF/ACKED * W W
            xadd: K IDMPAUTO W * W W
            xtrim: K MAXLEN/MINID ~/= N LIMIT N
            xtrim: K DELREF/ACKED MAXLEN/MINID N
            xdelex: K KEEPREF/DELREF/ACKED IDS 2 I I
            xackdel: K a KEEPREF/DELREF/ACKED IDS 2 I I
            xnack: K a SILENT/FAIL/FATAL IDS 1 I FORCE RETRYCOUNT N
            xcfgset: K IDMP-MAXSIZE N
            xidmprecord: K W W I
            xreadgroup: GROUP a W CLAIM N STREAMS K >
            ar(set|ring): K N W W
            armset: K N W N W
            arop: K N N SUM/MIN/MAX/XOR/USED/MATCH W
            argrep: K -/N +/N EXACT/MATCH/GLOB/RE W NOCASE/WITHVALUES
            x(rev)?range: K I I COUNT N
            xread: COUNT/BLOCK N STREAMS K I
            xreadgroup: GROUP a W COUNT/BLOCK N STREAMS K >/0/I
            xack|xdel: K a/I I I
            xclaim: K a W N I I FORCE/JUSTID IDLE/TIME/RETRYCOUNT/LASTID N
            xautoclaim: K a W N I COUNT N JUSTID
            xpending: K a IDLE N I I N W
            xsetid: K I ENTRIESADDED N MAXDELETEDID I
            xgroup.(create|setid): K W I ENTRIESREAD N MKSTREAM
            eval: return(redis.call('spop',KEYS[1],ARGV[1]))/return(redis.call('expire',KEYS[1],ARGV[1])) 1 K N
            """.lines().map(line -> line.split(": ")).toList();

    private final Random random;
    private final String name;
    private final String prefix;
    private final int arity;
    private final long firstKey;
    private final long lastKey;
    private final long keyStep;
    private final List<String> shapes;
    private final List<Reply> documented;

    /** What the constructor needs of the reply to COMMAND DOCS. */
    public static Map<String, List<Reply>> documentation(Reply docs) {
        return DocumentedArguments.ofExtensions(docs);
    }

    public RandomRequests(Random random, Reply command, Map<String, List<Reply>> documentation, String prefix) {
        this.random = random;
        this.prefix = prefix;
        name = command.items().get(0).text();
        arity = (int) command.items().get(1).number();
        firstKey = command.items().get(3).number();
        lastKey = command.items().get(4).number();
        keyStep = Math.max(1, command.items().get(5).number());
        documented = documentation.get(name);
        shapes = SHAPES.stream()
                .filter(shape -> name.matches(shape[0]))
                .map(shape -> shape[1])
                .toList();
    }

    public List<List<String>> keysOfEveryType() {
        return """
                SET @string hello EX 1000
                SET @number 10 PX 1500
                RPUSH @list a b a 1
                RPUSH @longlist a LONG b LONG a LONG 1
                SADD @set a b 1
                SADD @integers 1 2 70000
                SADD @bigset a b c d e f 1 2
                HSET @hash a 1 b x
                HSET @bighash a 1 b LONG c 0.5
                HSET @timedhash a 1 b 2 c 3
                HPEXPIRE @timedhash 1500 FIELDS 2 a b
                ZADD @zset 1 a 2 b inf c
                ZADD @bigzset 0 a 0 b 1 c 2 d 3 e -inf f 5 1 5 2
                GEOADD @places 1 1 a 2 2 b 0 0 c
                XADD @stream 1-1 a 1
                XADD @stream 2-1 a 2
                XADD @stream 3-1 b 3
                XGROUP CREATE @stream a 0
                XREADGROUP GROUP a a COUNT 2 STREAMS @stream >
                ARMSET @array 0 a 1 2 5 LONG 70000 1.5
                PFADD @visitors a b
                BF.ADD @bloom a
                CF.INSERT @cuckoo CAPACITY 4 ITEMS a a b
                CMS.INITBYDIM @sketch 5 2
                TOPK.RESERVE @top 2
                TDIGEST.CREATE @digest COMPRESSION 1
                TDIGEST.ADD @digest 1 2 3
                JSON.SET @json $ {"a":1,"b":[1,2,3],"c":"text","d":{"a":0.5,"e":true}}
                """.replace("@", prefix)
                .replace("LONG", "x".repeat(3000))
                .lines()
                .map(line -> List.of(line.split(" ")))
                .toList();
    }

    public List<String> next() {
        List<String> words = new ArrayList<>(Arrays.asList(name.split("\\|")));
        if (documented != null && random.nextInt(8) > 0) {
            DocumentedArguments.draw(documented, random).forEach(token -> words.add(fill(token)));
        } else if (shapes.isEmpty() || random.nextInt(4) == 0) {
            int count = Math.abs(arity) + (arity < 0 ? random.nextInt(1 + random.nextInt(6)) : 0);
            for (int at = words.size(); at < count; at++) {
                boolean key = firstKey > 0
                        && at >= firstKey
                        && at <= (lastKey < 0 ? count + lastKey : lastKey)
                        && (at - firstKey) % keyStep == 0;
                words.add(fill(key ? "K" : "N/N/N/N/N/W/W/W/I/O/K"));
            }
        } else {
            for (String token : shapes.get(random.nextInt(shapes.size())).split(" ", -1)) {
                words.add(fill(random.nextInt(40) == 0 ? "N/W/O" : token));
            }
            int most = arity > 0 ? arity : random.nextBoolean() ? words.size() : -arity + random.nextInt(words.size());
            words.subList(Math.min(most, words.size()), words.size()).clear();
        }
        if (name.contains("rand")) {
            // A negative count is the length of the reply, and an endless one rightly ends the connection.
            words.replaceAll(word -> word.matches("-\\d{10,}") ? "-9223372036854775808" : word);
        }
        return words;
    }

    private String fill(String token) {
        String choice = any(token.split("/"));
        return switch (choice) {
            case "K" -> prefix + key();
            case "N" -> any(random.nextInt(3) == 0 ? EXTREME : SMALL);
            case "W" -> any(WORDS);
            case "I" -> any(IDS);
            case "O" -> any(OPTIONS);
            default -> choice;
        };
    }

    /** Mostly of the type that the command's name suggests. */
    private String key() {
        String sample = EXTENSION_KEYS.get(name.replaceFirst("\\..*", ""));
        if (sample != null && random.nextInt(4) > 0) {
            return sample;
        }
        String fitting = name.replaceFirst("^b(?=[lrz])", "");
        String[] likely = fitting.startsWith("x")
                ? new String[] {"stream"}
                : fitting.startsWith("geo")
                        ? new String[] {"places"}
                        : KEYS.stream()
                                .filter(key -> key.replaceFirst("^(big|long|timed)", "")
                                                .charAt(0)
                                        == fitting.charAt(0))
                                .toArray(String[]::new);
        return likely.length > 0 && random.nextBoolean() ? any(likely) : KEYS.get(random.nextInt(KEYS.size()));
    }

    private String any(String[] choices) {
        return choices[random.nextInt(choices.length)];
    }
}
