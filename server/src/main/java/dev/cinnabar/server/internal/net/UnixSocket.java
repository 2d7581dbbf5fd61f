package dev.cinnabar.server.internal.net;

import dev.cinnabar.server.internal.base.config.Config;
import dev.cinnabar.server.internal.base.config.ConfigException;
import dev.cinnabar.server.internal.base.config.Setting;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ConnectException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import org.jspecify.annotations.Nullable;

/** The socket file, if one is configured. */
final class UnixSocket {
    private final Config config;
    private final Setting<String> path;
    private final Setting<Integer> permissions;
    private final Setting<String> group;
    private @Nullable Path created;

    UnixSocket(Config config) {
        this.config = config;
        path = config.text("unixsocket", "").with(Setting.Trait.IMMUTABLE);
        group = config.text("unixsocketgroup", "").with(Setting.Trait.IMMUTABLE);
        permissions = config.declare("unixsocketperm", 0, UnixSocket::parseMode, Integer::toOctalString)
                .with(Setting.Trait.IMMUTABLE);
    }

    private static int parseMode(String text) {
        if (!text.matches("0*[0-7]{1,3}")) {
            throw new ConfigException("argument must be an octal number between 0 and 777");
        }
        return Integer.parseInt(text, 8);
    }

    /** Empty if there is to be no socket. */
    String path() {
        return path.get();
    }

    ServerSocketChannel open(int backlog) throws IOException {
        Path absolute = config.fileToCreate(path.get());
        // A socket's path may have only about a hundred bytes, so a relative path is used where possible.
        Path here = Path.of("").toAbsolutePath();
        Path file = absolute.startsWith(here) ? here.relativize(absolute) : absolute;
        removeIfStale(file);
        ServerSocketChannel channel = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
        try {
            channel.bind(UnixDomainSocketAddress.of(file), backlog).configureBlocking(false);
            created = file;
            restrict(file);
            // Java listens as it binds, so someone may have connected before the permissions were set.
            for (SocketChannel early = channel.accept(); early != null; early = channel.accept()) {
                early.close();
            }
            return channel;
        } catch (IOException | RuntimeException e) {
            channel.close();
            throw e;
        }
    }

    /** A killed server leaves its socket behind. A living server's socket, or any other file, is left alone. */
    private static void removeIfStale(Path file) throws IOException {
        if (Files.exists(file)
                && Files.readAttributes(file, BasicFileAttributes.class).isOther()) {
            try (SocketChannel probe = SocketChannel.open(StandardProtocolFamily.UNIX)) {
                probe.configureBlocking(false);
                probe.connect(UnixDomainSocketAddress.of(file));
            } catch (ConnectException nobodyListens) {
                Files.delete(file);
            }
        }
    }

    private void restrict(Path file) throws IOException {
        if (!group.get().isEmpty()) {
            Files.setAttribute(
                    file,
                    "posix:group",
                    file.getFileSystem().getUserPrincipalLookupService().lookupPrincipalByGroupName(group.get()));
        }
        if (permissions.get() != 0) {
            Files.setAttribute(file, "unix:mode", permissions.get());
        }
    }

    void remove() {
        try {
            if (created != null) {
                Files.deleteIfExists(created);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
