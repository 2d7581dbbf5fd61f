package dev.cinnabar.bench;

import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.key.KeySpace;
import dev.cinnabar.toolkit.internal.protocol.Script;
import io.lettuce.core.ScriptOutputType;
import java.util.List;
import org.redisson.api.RScript;
import org.redisson.client.codec.StringCodec;
import redis.clients.jedis.UnifiedJedis;

/** The path that every recipe's calls take: one short script, awaited. */
public final class CallsBench {
    private static final Script ADD = Script.beside(CallsBench.class, "add.lua");

    private CallsBench() {}

    public static void main(String[] args) {
        try (Arena arena = new Arena()) {
            Redis redis = arena.cinnabar().internal();
            KeySpace keys = redis.keys("bench");
            UnifiedJedis jedis = arena.jedis();
            var lettuce = arena.lettuce().connect().sync();
            RScript redisson = arena.redisson().getScript(StringCodec.INSTANCE);
            String sha = lettuce.scriptLoad("return redis.call('INCRBY', KEYS[1], ARGV[1])");
            new Race("One script call")
                    .add("Cinnabar", (thread, count) -> redis.eval(ADD, keys.key("k" + thread), 1))
                    .add(
                            "Lettuce",
                            (thread, count) ->
                                    lettuce.evalsha(sha, ScriptOutputType.INTEGER, new String[] {"k" + thread}, "1"))
                    .add(
                            "Redisson",
                            (thread, count) -> redisson.evalSha(
                                    RScript.Mode.READ_WRITE, sha, RScript.ReturnType.LONG, List.of("k" + thread), "1"))
                    .add(Race.BY_HAND, (thread, count) -> jedis.evalsha(sha, 1, "k" + thread, "1"))
                    .run();
        }
    }
}
