package dev.cinnabar.server.clients;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.testing.Programs;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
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

    @Test
    void servesARealClientAndRemovesItsFile() throws IOException {
        String cli = Programs.require("valkey-cli").toString();
        try (var unused = start()) {
            assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(socket())))
                    .isEqualTo("rw-rw----");
            var process = new ProcessBuilder(cli, "-s", socket().toString(), "CLIENT", "INFO").start();
            assertThat(process.getInputStream().readAllBytes())
                    .asString()
                    .contains(" addr=" + socket() + ":0 ", " flags=U ");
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
