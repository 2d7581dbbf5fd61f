package dev.cinnabar.server.clients;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.net.EventLoop;
import dev.cinnabar.server.internal.net.Listeners;
import dev.cinnabar.server.persistence.Contents;
import dev.cinnabar.testing.Programs;
import dev.cinnabar.testing.RespClient;
import dev.cinnabar.testing.Rounds;
import dev.cinnabar.testing.ServerProcess;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.SslOptions;
import io.lettuce.core.codec.ByteArrayCodec;
import io.netty.handler.ssl.JdkSslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** TLS with certificates from OpenSSL, against clients on OpenSSL and on the JDK. */
class TlsTest {
    @TempDir
    static Path folder;

    private final int port = ServerProcess.freePort();

    @BeforeAll
    static void issueCertificates() throws Exception {
        String ec = "ec -pkeyopt ec_paramgen_curve:P-256";
        String signed =
                " -CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1";
        Map<String, String> kinds = new LinkedHashMap<>();
        kinds.put("ca", ec);
        kinds.put("stranger", ec);
        kinds.put("ec", ec + signed);
        kinds.put("rsa", "rsa:2048" + signed);
        kinds.put("edwards", "ed25519" + signed);
        for (var kind : kinds.entrySet()) {
            run("openssl req -x509 -nodes -subj /CN=@ -keyout @.key -out @.crt -newkey ".replace("@", kind.getKey())
                    + kind.getValue());
        }
        run("openssl rsa -traditional -in rsa.key -out rsa-bare.key");
        run("openssl ec -in ec.key -out ec-bare.key");
        run("openssl pkcs8 -topk8 -passout pass:secret -in ec.key -out ec-locked.key");
        String both = Files.readString(folder.resolve("ec.key")) + Files.readString(folder.resolve("ec.crt"));
        Files.writeString(folder.resolve("notepad.pem"), "\uFEFF" + both.replace("\n", "\r\n"));
    }

    private static String run(String line) throws Exception {
        return run(line, "");
    }

    private static String run(String line, String input) throws Exception {
        String[] words = line.split(" ", -1);
        words[0] = Programs.require(words[0]).toString();
        var process = new ProcessBuilder(words)
                .directory(folder.toFile())
                .redirectInput(Files.writeString(folder.resolve("input"), input).toFile())
                .redirectErrorStream(true)
                .start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        process.waitFor();
        return output.strip();
    }

    private static String file(String name) {
        return folder.resolve(name).toString();
    }

    private CinnabarServer.Builder builder(String certificate, String key) {
        return CinnabarServer.builder()
                .option("tls-port", Integer.toString(port))
                .option("tls-cert-file", file(certificate))
                .option("tls-key-file", file(key))
                .option("tls-ca-cert-file", file("ca.crt"));
    }

    /** What OpenSSL's own client prints for a PING, and what valkey-cli does if it is there. */
    private List<String> ping(String options) throws Exception {
        List<String> outputs = new ArrayList<>();
        String client =
                "openssl s_client -quiet -servername test -verify_quiet -verify_return_error -CAfile ca.crt -connect 127.0.0.1:";
        outputs.add(run(client + port + options, "PING\r\nQUIT\r\n").replace("+PONG\r\n+OK", "PONG"));
        if (Programs.isAvailable("valkey-cli")) {
            outputs.add(run("valkey-cli --tls --cacert ca.crt -p " + port + options + " PING"));
        }
        return outputs;
    }

    @ParameterizedTest
    @CsvSource({
        "rsa.crt, rsa.key",
        "rsa.crt, rsa-bare.key",
        "ec.crt, ec-bare.key",
        "ec.crt, ec-locked.key",
        "edwards.crt, edwards.key",
        "notepad.pem, notepad.pem"
    })
    void readsTheUsualKindsOfKey(String certificate, String key) throws Exception {
        try (var unused =
                builder(certificate, key).option("tls-key-file-pass", "secret").start()) {
            assertThat(ping(" --cert ec.crt --key ec.key")).containsOnly("PONG");
        }
    }

    @ParameterizedTest
    @CsvSource({
        "ec.crt, stranger.key, does not belong",
        "ec.crt, ec-locked.key, tls-key-file-pass",
        "ec.key, ec.key, no PEM certificate",
        "ec.crt, ec.crt, no PEM private key",
        "ec.crt, rsa.key, rsa.key",
        "ec.crt, missing.key, missing.key"
    })
    void badFilesStopTheStartAndNameTheCause(String certificate, String key, String cause) {
        assertThatThrownBy(builder(certificate, key)::start)
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(cause);
    }

    @ParameterizedTest
    @ValueSource(strings = {"TLSv1.2", "TLSv1.3"})
    void clientsNeedATrustedCertificateUnlessThatIsTurnedOff(String protocol) throws Exception {
        try (var server = builder("ec.crt", "ec.key")
                        .option("tls-protocols", protocol)
                        .start();
                var admin = new RespClient(server.port())) {
            assertThat(ping("")).noneMatch(output -> output.contains("PONG"));
            assertThat(ping(" --cert stranger.crt --key stranger.key")).noneMatch(output -> output.contains("PONG"));
            admin.run("CONFIG SET tls-auth-clients optional");
            assertThat(ping("")).containsOnly("PONG");
            assertThat(ping(" --cert stranger.crt --key stranger.key")).noneMatch(output -> output.contains("PONG"));
        }
    }

    @Test
    void certificatesCanBeRenewedInPlaceAndABadOneChangesNothing() throws Exception {
        Path live = Files.copy(folder.resolve("notepad.pem"), folder.resolve("live.pem"));
        try (var server = builder("live.pem", "live.pem")
                        .option("tls-auth-clients", "no")
                        .start();
                var admin = new RespClient(server.port())) {
            assertThat(admin.call("CONFIG", "SET", "tls-key-file", file("stranger.key"))
                            .isError())
                    .isTrue();
            assertThat(ping("")).containsOnly("PONG");
            Files.writeString(
                    live,
                    Files.readString(folder.resolve("stranger.key"))
                            + Files.readString(folder.resolve("stranger.crt")));
            assertThat(admin.call("CONFIG", "SET", "tls-cert-file", live.toString()))
                    .hasToString("+OK");
            assertThat(ping("")).allMatch(output -> output.contains("certificate verify failed"));
        }
    }

    static List<Arguments> protocolsAndThreads() {
        return Rounds.cases(
                2,
                List.of(
                        Arguments.of("TLSv1.3", "1"),
                        Arguments.of("TLSv1.2", "4"),
                        Arguments.of("TLSv1.2", "1"),
                        Arguments.of("TLSv1.3", "4")));
    }

    /** So much waits in each socket that a read fills the buffer and ends inside a record. */
    @ParameterizedTest
    @MethodSource("protocolsAndThreads")
    void takesPipelinesOfLargeValues(String protocol, String ioThreads) throws Exception {
        try (var server = builder("ec.crt", "ec.key")
                        .option("io-threads", ioThreads)
                        .option("tls-protocols", protocol)
                        .option("tls-auth-clients", "no")
                        .start();
                var admin = new RespClient(server.port())) {
            sendPipelines();
            assertThat(admin.run("STRLEN log")).isEqualTo(":" + 512 * 16384);
            if (Programs.isAvailable("valkey-benchmark")) {
                admin.run("DEL log");
                String output = run("valkey-benchmark --tls --cacert ca.crt -p " + port
                        + " -q -c 8 -P 32 -n 1024 -d 16384 APPEND log __data__ ; GETRANGE log 0 20000");
                assertThat(output).contains("requests per second");
                assertThat(admin.run("STRLEN log")).isEqualTo(":" + 512 * 16384);
            }
        }
    }

    private void sendPipelines() throws IOException {
        var tls = (JdkSslContext) SslContextBuilder.forClient()
                .sslProvider(SslProvider.JDK)
                .trustManager(new File(file("ca.crt")))
                .build();
        String value = "x".repeat(16384);
        List<RespClient> clients = new ArrayList<>();
        try {
            for (int i = 0; i < 8; i++) {
                clients.add(new RespClient(tls.context().getSocketFactory().createSocket("127.0.0.1", port)));
            }
            String pipeline = ("*3\r\n$6\r\nAPPEND\r\n$3\r\nlog\r\n$16384\r\n" + value + "\r\nGETRANGE log 0 20000\r\n")
                    .repeat(32);
            for (int round = 0; round < 2; round++) {
                clients.forEach(client -> client.sendRaw(pipeline));
                for (RespClient client : clients) {
                    for (int pair = 0; pair < 32; pair++) {
                        assertThat(client.read().number() % 16384).isZero();
                        assertThat(client.read().text()).startsWith(value);
                    }
                }
            }
        } finally {
            clients.forEach(RespClient::close);
        }
    }

    @Test
    void replicatesWithAnotherServerInBothDirections() {
        int otherPort = ServerProcess.freePort();
        String options = "--tls-port " + otherPort + " --tls-replication yes --replicaof 127.0.0.1 " + port
                + " --repl-diskless-sync-delay 0 --tls-cert-file @ec.crt --tls-key-file @ec.key --tls-ca-cert-file @ca.crt";
        String[] words = Arrays.stream(options.split(" ", -1))
                .map(word -> word.startsWith("@") ? file(word.substring(1)) : word)
                .toArray(String[]::new);
        try (var primary = builder("ec.crt", "ec.key").start();
                var writer = new RespClient(primary.port())) {
            String large = new Random(1)
                    .ints(300_000, 0, 10)
                    .mapToObj(Integer::toString)
                    .collect(Collectors.joining());
            writer.call("SET", "before", large);
            try (var unused = ServerProcess.any(words);
                    var replica = builder("ec.crt", "ec.key")
                            .option("tls-port", "" + ServerProcess.freePort())
                            .option("tls-replication", "yes")
                            .option("replicaof", "127.0.0.1", "" + otherPort)
                            .start();
                    var reader = new RespClient(replica.port())) {
                Contents.await(
                        "the snapshot",
                        () -> reader.call("GET", "before").text().equals(large));
                writer.call("SET", "after", large);
                Contents.await(
                        "the stream", () -> reader.call("GET", "after").text().equals(large));
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"1", "4"})
    void carriesLargeValuesAndPipelinesAndShrugsOffGarbage(String ioThreads) throws Exception {
        var random = new Random(1);
        try (var unused = builder("ec.crt", "ec.key")
                        .option("io-threads", ioThreads)
                        .start();
                var lettuce = RedisClient.create("rediss://127.0.0.1:" + port)) {
            for (int round = 0; round < 50; round++) {
                byte[] garbage = new byte[5 + random.nextInt(300)];
                random.nextBytes(garbage);
                System.arraycopy(new byte[] {22, 3, 3, 0, (byte) (garbage.length - 5)}, 0, garbage, 0, round % 6);
                try (var socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
                    socket.getOutputStream().write(garbage);
                }
            }
            var ssl = SslOptions.builder()
                    .trustManager(new File(file("ca.crt")))
                    .keyManager(new File(file("ec.crt")), new File(file("ec.key")), null);
            lettuce.setOptions(ClientOptions.builder().sslOptions(ssl.build()).build());
            var commands = lettuce.connect(ByteArrayCodec.INSTANCE).async();
            byte[] key = {1};
            List<byte[]> values = new ArrayList<>();
            List<Future<byte[]>> replies = new ArrayList<>();
            for (int i = 0; i < 200; i++) {
                values.add(new byte[random.nextInt(i % 100 == 0 ? 3_000_000 : 20_000)]);
                random.nextBytes(values.get(i));
                replies.add(commands.setGet(key, values.get(i)));
            }
            for (int i = 1; i < values.size(); i++) {
                assertThat(replies.get(i).get(60, TimeUnit.SECONDS)).isEqualTo(values.get(i - 1));
            }
        }
    }

    @Test
    void opensOutgoingConnections() throws Exception {
        List<String> files = List.of(
                "tls-cert-file", file("ec.crt"), "tls-key-file", file("ec.key"), "tls-ca-cert-file", file("ca.crt"));
        var engine = new Engine(InstantSource.system(), true);
        var tls = new Listeners(engine, new EventLoop(engine)).tls();
        List<String> options = new ArrayList<>(List.of("--tls-port", Integer.toString(port)));
        for (int i = 0; i < files.size(); i += 2) {
            engine.config().load(files.get(i), List.of(files.get(i + 1)));
            Collections.addAll(options, "--" + files.get(i), files.get(i + 1));
        }
        try (var unused = ServerProcess.any(options.toArray(new String[0]));
                var channel = SocketChannel.open(new InetSocketAddress(InetAddress.getLoopbackAddress(), port))) {
            channel.configureBlocking(false);
            var transport = tls.connect(channel, "127.0.0.1", port);
            var request = ByteBuffer.wrap("PING\r\n".getBytes(UTF_8));
            var reply = ByteBuffer.allocate(1 << 16);
            Contents.await("the reply", () -> {
                transport.write(request);
                return transport.read(reply) > 0;
            });
            assertThat(UTF_8.decode(reply.flip()).toString()).isEqualTo("+PONG\r\n");
        } finally {
            engine.lifecycle().close(engine.log());
        }
    }
}
