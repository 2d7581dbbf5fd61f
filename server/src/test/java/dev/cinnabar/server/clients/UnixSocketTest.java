package dev.cinnabar.server.clients;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.testing.Programs;
import java.io.IOException;
import java.io.InputStream;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class UnixSocketTest {
    @TempDir
    Path folder;

    private Path socket() {
        return folder.resolve("s");
    }

    private CinnabarServer start() {
        return CinnabarServer.builder()
                .option("unixsocket", socket().toString())
                .option("unixsocketperm", "660")
                .start();
    }

    private void assertDescribesItself(InputStream client) throws IOException {
        assertThat(client.readAllBytes()).asString().contains(" addr=" + socket() + ":0 ", " flags=U ");
    }

    @Test
    void servesARealClientAndRemovesItsFile() throws IOException {
        try (var unused = start()) {
            assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(socket())))
                    .isEqualTo("rw-rw----");
            try (var channel = SocketChannel.open(UnixDomainSocketAddress.of(socket()))) {
                channel.write(UTF_8.encode("CLIENT INFO\r\nQUIT\r\n"));
                assertDescribesItself(Channels.newInputStream(channel));
            }
            if (Programs.isAvailable("valkey-cli")) {
                String cli = Programs.require("valkey-cli").toString();
                assertDescribesItself(new ProcessBuilder(cli, "-s", socket().toString(), "CLIENT", "INFO")
                        .start()
                        .getInputStream());
            }
        }
        assertThat(socket()).doesNotExist();
    }

    @Test
    void replacesOnlyASocketThatNobodyListensOn() throws IOException {
        try (var killed = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
            killed.bind(UnixDomainSocketAddress.of(socket()));
        }
        try (var unused = start()) {
            assertThatThrownBy(this::start).hasMessageContaining("can't listen on " + socket());
            assertThat(socket()).exists();
        }
        Files.writeString(socket(), "precious");
        assertThatThrownBy(this::start).hasMessageContaining("can't listen on " + socket());
        assertThat(socket()).hasContent("precious");
    }
}
