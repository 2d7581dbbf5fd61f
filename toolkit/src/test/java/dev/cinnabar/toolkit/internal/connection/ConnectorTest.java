package dev.cinnabar.toolkit.internal.connection;

import static dev.cinnabar.toolkit.Deployment.eventually;
import static dev.cinnabar.toolkit.Deployment.patient;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.testing.Programs;
import dev.cinnabar.testing.Rounds;
import dev.cinnabar.testing.ServerProcess;
import dev.cinnabar.testing.StandaloneTopology;
import dev.cinnabar.testing.Topology;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.CinnabarBuilder;
import dev.cinnabar.toolkit.Deployment;
import dev.cinnabar.toolkit.NotSentException;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.key.Key;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisCredentials;
import io.lettuce.core.RedisCredentialsProvider;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SslOptions;
import java.io.File;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** TLS, Unix sockets, host names and credentials providers, on one Valkey. Its certificate is for 127.0.0.1 only. */
@SuppressWarnings("deprecation") // Lettuce 6 has only this form of credentials provider.
class ConnectorTest {
    @TempDir
    static Path folder;

    private static Topology valkey;
    private static int tlsPort;

    @BeforeAll
    static void start() throws Exception {
        String request = " req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test"
                + " -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem";
        Process openssl = new ProcessBuilder((Programs.require("openssl") + request).split(" ", -1))
                .directory(folder.toFile())
                .start();
        assertThat(openssl.waitFor()).isZero();
        tlsPort = ServerProcess.freePort();
        valkey = StandaloneTopology.any(
                "--tls-port", "" + tlsPort,
                "--tls-cert-file", file("cert.pem").toString(),
                "--tls-ca-cert-file", file("cert.pem").toString(),
                "--tls-key-file", file("key.pem").toString(),
                "--unixsocket", file("s").toString());
    }

    @AfterAll
    static void stop() {
        if (valkey != null) {
            valkey.close();
        }
    }

    private static File file(String name) {
        return folder.resolve(name).toFile();
    }

    private static SslOptions.Builder withClientCertificate() {
        return SslOptions.builder().keyManager(file("cert.pem"), file("key.pem"), null);
    }

    private static SslOptions.Builder trusting() {
        return withClientCertificate().trustManager(file("cert.pem"));
    }

    private static Cinnabar connect(CinnabarBuilder builder) {
        return patient(builder).keyPrefix(Deployment.newPrefix()).connect();
    }

    private static Cinnabar connectTls(String host, String verify, SslOptions.Builder options) {
        return connect(
                Cinnabar.builder("rediss://" + host + ":" + tlsPort + verify).tls(options.build()));
    }

    private static void assertHearsMessages(Cinnabar cinnabar) {
        Redis redis = cinnabar.internal();
        Key channel = redis.keys("test").key(redis.newRequestId());
        List<Integer> sizes = new CopyOnWriteArrayList<>();
        assertThat(redis.subscribe(channel, message -> sizes.add(message.length))
                        .awaitLive(Deployment.PATIENCE))
                .isTrue();
        redis.call("PUBLISH", channel, (Object) new byte[200_000]);
        redis.call("PUBLISH", channel, "a");
        eventually().untilAsserted(() -> assertThat(sizes).containsExactly(200_000, 1));
    }

    static List<String> protocols() {
        return Rounds.cases(1, List.of("TLSv1.3", "TLSv1.2"));
    }

    @ParameterizedTest
    @MethodSource("protocols")
    void tlsCarriesManyCallers(String protocol) {
        try (Cinnabar cinnabar = connectTls("127.0.0.1", "", trusting().protocols(protocol))) {
            MixedCallers.run(cinnabar, Thread::new);
            assertHearsMessages(cinnabar);
        }
    }

    @Test
    void tlsVerifiesWhatTheUriAsksFor() {
        assertThatThrownBy(() -> connectTls("localhost", "", trusting()))
                .isInstanceOf(NotSentException.class)
                .hasMessageContaining("localhost found");
        connectTls("localhost", "?verifyPeer=CA", trusting()).close();
        for (String verify : List.of("", "?verifyPeer=CA")) {
            assertThatThrownBy(() -> connectTls("127.0.0.1", verify, withClientCertificate()))
                    .isInstanceOf(NotSentException.class)
                    .hasMessageContaining("certif");
        }
        connectTls("localhost", "?verifyPeer=NONE", withClientCertificate()).close();
        assertThatThrownBy(
                        () -> connectTls("127.0.0.1", "", SslOptions.builder().trustManager(file("cert.pem"))))
                .isInstanceOf(NotSentException.class);
    }

    @Test
    void aUnixSocketNeedsNoNativeLibrary() {
        try (Cinnabar cinnabar =
                connect(Cinnabar.builder("redis-socket://" + file("s") + "?database=2&clientName=till"))) {
            MixedCallers.run(cinnabar, Thread::new);
            assertHearsMessages(cinnabar);
            assertThat(clients()).containsPattern("name=till .*flags=U.* db=2 ");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"redis", "rediss"})
    void aServerThatSaysNothingIsGivenUp(String scheme) throws Exception {
        try (ServerSocket silent = new ServerSocket(0, 10, InetAddress.getLoopbackAddress())) {
            assertThatThrownBy(Cinnabar.builder(scheme + "://127.0.0.1:" + silent.getLocalPort())
                            .connectTimeout(Duration.ofMillis(100))::connect)
                    .isInstanceOf(NotSentException.class);
        }
    }

    private static String clients() {
        return valkey.onEveryPrimary("CLIENT", "LIST").get(0).text();
    }

    private static RedisCredentials newUser(String name) {
        valkey.onEveryPrimary("ACL", "SETUSER", name, "on", ">pw-" + name, "~*", "&*", "+@all");
        return RedisCredentials.just(name, "pw-" + name);
    }

    private static RedisURI uriWith(RedisCredentialsProvider provider) {
        RedisURI uri = RedisURI.create(valkey.uri());
        uri.setCredentialsProvider(provider);
        return uri;
    }

    @Test
    void aProviderIsAskedForEachConnection() {
        AtomicReference<RedisCredentials> current = new AtomicReference<>(newUser("monday"));
        try (Cinnabar cinnabar =
                connect(Cinnabar.builder(List.of(uriWith(RedisCredentialsProvider.from(current::get)))))) {
            assertThat(clients()).contains("user=monday");
            current.set(newUser("tuesday"));
            valkey.onEveryPrimary("ACL", "DELUSER", "monday");
            eventually().until(() -> clients().contains("user=tuesday"));
            assertHearsMessages(cinnabar);
        }
    }

    @Test
    void streamedCredentialsRenewTheLoginOfCallsAndSubscriptions() {
        Sinks.Many<RedisCredentials> tokens = Sinks.many().replay().latest();
        tokens.tryEmitNext(newUser("early")).orThrow();
        RedisURI uri = uriWith(new RedisCredentialsProvider() {
            @Override
            public Mono<RedisCredentials> resolveCredentials() {
                return credentials().next();
            }

            @Override
            public boolean supportsStreaming() {
                return true;
            }

            @Override
            public Flux<RedisCredentials> credentials() {
                return tokens.asFlux();
            }
        });
        try (RedisClient template = RedisClient.create(uri)) {
            template.setOptions(ClientOptions.builder()
                    .reauthenticateBehavior(ClientOptions.ReauthenticateBehavior.ON_NEW_CREDENTIALS)
                    .build());
            try (Cinnabar cinnabar = connect(Cinnabar.builder(template))) {
                assertHearsMessages(cinnabar);
                tokens.tryEmitNext(newUser("late")).orThrow();
                eventually().until(() -> !clients().contains("user=early"));
                assertThat(clients()).containsPattern("sub=1 .*user=late");
                assertHearsMessages(cinnabar);
                assertThat(cinnabar.internal()
                                .metrics()
                                .counter("connections.lost")
                                .sum())
                        .isZero();
            }
        }
        assertThat(tokens.currentSubscriberCount()).isZero();
    }
}
