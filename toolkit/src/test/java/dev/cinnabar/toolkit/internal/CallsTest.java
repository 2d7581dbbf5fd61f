package dev.cinnabar.toolkit.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.testing.StandaloneTopology;
import dev.cinnabar.testing.Topology;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.Deployment;
import dev.cinnabar.toolkit.NotConfirmedException;
import dev.cinnabar.toolkit.OnDeployments;
import dev.cinnabar.toolkit.OnEveryDeployment;
import dev.cinnabar.toolkit.ServerErrorException;
import dev.cinnabar.toolkit.internal.key.Key;
import dev.cinnabar.toolkit.internal.key.KeySpace;
import dev.cinnabar.toolkit.internal.protocol.Reply;
import dev.cinnabar.toolkit.internal.protocol.Script;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

public class CallsTest {
    public static final Script ADD = Script.beside(CallsTest.class, "add.lua");
    static final Script ECHO = Script.beside(CallsTest.class, "echo.lua");

    @OnEveryDeployment
    void carriesEveryKindOfArgumentAndReply(Deployment deployment) {
        try (Cinnabar cinnabar = deployment.connect()) {
            Redis redis = cinnabar.internal();
            Key key = redis.keys("test").key("a");
            byte[] large = new byte[1_000_000];
            new Random(1).nextBytes(large);
            Reply reply = redis.eval(ECHO, key, large, "é\r\n", List.of(Long.MIN_VALUE, 1.5), "");
            assertThat(reply.get(0).get(0).asBytes()).isEqualTo(large);
            assertThat(reply.get(0).asStrings().subList(1, 5)).containsExactly("é\r\n", "" + Long.MIN_VALUE, "1.5", "");
            assertThat(reply.asList().subList(1, 4)).hasToString("[[], nil, [[-7]]]");
            assertThat(reply.get(4).asDouble()).isInfinite();
            redis.call("SET", key, "text");
            assertThatThrownBy(() -> redis.call("LPUSH", key, 1))
                    .isInstanceOfSatisfying(
                            ServerErrorException.class,
                            e -> assertThat(e.code()).isEqualTo("WRONGTYPE"));
        }
    }

    @OnEveryDeployment
    void namesWithBracesWorkAndSpreadOverThePrimaries(Deployment deployment) {
        try (Cinnabar cinnabar = deployment.connect()) {
            Redis redis = cinnabar.internal();
            KeySpace space = redis.keys("test");
            for (String name : List.of("a{b}", "{}x", "}{", "{{a}}", "")) {
                assertThat(redis.eval(
                                        ADD,
                                        List.of(space.key(name), space.key(name).child("by", name)),
                                        1)
                                .asLong())
                        .isEqualTo(1);
            }
            IntStream.range(0, 60).forEach(id -> redis.call("INCR", space.key("n*", "" + id)));
            assertThat(deployment
                            .topology()
                            .onEveryPrimary("KEYS", space.key("n*", "*").toString()))
                    .noneMatch(keys -> keys.items().isEmpty());
        }
    }

    @OnEveryDeployment
    void flushedScriptsAreReloadedAndRunOnce(Deployment deployment) {
        try (Cinnabar cinnabar = deployment.connect()) {
            Redis redis = cinnabar.internal();
            Key key = redis.keys("test").key("a");
            redis.eval(ADD, key, 1);
            deployment.topology().onEveryPrimary("SCRIPT", "FLUSH");
            var calls = IntStream.range(0, 100)
                    .mapToObj(unused -> redis.evalAsync(ADD, key, 1))
                    .toList();
            assertThat(calls.stream().map(call -> Redis.await(call).asLong())).doesNotHaveDuplicates();
            assertThat(redis.call("GET", key).asLong()).isEqualTo(101);
        }
    }

    @Test
    void anInterruptLosesNeitherTheResultNorTheFlag() {
        try (Cinnabar cinnabar = Deployment.EMBEDDED.connect()) {
            Redis redis = cinnabar.internal();
            for (int round = 1; round <= 100; round++) {
                Thread.currentThread().interrupt();
                long sum = redis.eval(ADD, redis.keys("test").key("a"), 1).asLong();
                assertThat(Thread.interrupted()).isTrue();
                assertThat(sum).isEqualTo(round);
            }
        }
    }

    @Test
    void refusesAServerThatCouldEvict() {
        try (Topology server = StandaloneTopology.any("--maxmemory", "100mb");
                Cinnabar strict =
                        Deployment.patient(Cinnabar.builder(server.uri())).connect()) {
            Redis locks = strict.internal().refusingEviction("locks", true);
            Key key = locks.keys("test").key("a");
            locks.call("INCR", key);
            server.onEveryPrimary("CONFIG", "SET", "maxmemory-policy", "allkeys-lru");
            Deployment.eventually()
                    .untilAsserted(() -> assertThatThrownBy(() -> locks.call("GET", key))
                            .hasMessageContaining("maxmemory-policy allkeys-lru"));
            assertThatThrownBy(() -> strict.internal().refusingEviction("locks", true))
                    .hasMessageContaining("allowEviction");

            try (Cinnabar lax = Deployment.patient(Cinnabar.builder(server.uri()))
                    .allowEviction(true)
                    .connect()) {
                assertThat(lax.internal()
                                .refusingEviction("locks", true)
                                .call("GET", key)
                                .asLong())
                        .isEqualTo(1);
            }
        }
    }

    @OnDeployments({Deployment.EMBEDDED_SENTINEL, Deployment.SENTINEL})
    void countsTheReplicasThatHaveAWrite(Deployment deployment) {
        deployment.replicated().replicaOf(0);
        try (Cinnabar cinnabar = deployment.connect()) {
            Redis redis = cinnabar.internal();
            List<Key> keys = List.of(redis.keys("test").key("a"));
            Confirmation tooMany = Confirmation.of(2, Duration.ofMillis(50));
            assertThat(redis.evalConfirmed(Confirmation.of(1, Deployment.PATIENCE), reply -> true, ADD, keys, 1)
                            .asLong())
                    .isEqualTo(1);
            assertThatThrownBy(() -> redis.evalConfirmed(tooMany, reply -> true, ADD, keys, 1))
                    .isInstanceOf(NotConfirmedException.class);
            assertThat(redis.evalConfirmed(tooMany, reply -> false, ADD, keys, 1)
                            .asLong())
                    .isEqualTo(3);
        }
    }
}
