package dev.cinnabar.server;

import dev.cinnabar.server.internal.Server;
import dev.cinnabar.server.internal.base.config.ConfigException;
import dev.cinnabar.server.internal.base.config.ConfigSource;
import dev.cinnabar.server.internal.base.config.Dialect;
import java.nio.file.InvalidPathException;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The command line: {@code cinnabar [redis.conf] [--option value ...]}. */
final class Main {
    private static final String HELP = """
            Usage: cinnabar [redis.conf] [--option value ...]
                   cinnabar --help | --version

            Runs a Redis- and Valkey-compatible server in the foreground. The file and the options are
            those of redis-server, and options override the file. SIGTERM or SHUTDOWN stops it.

            Examples:
              cinnabar
              cinnabar --port 7000 --dir data
              cinnabar redis.conf --requirepass secret
              cinnabar --save "" --appendonly no       (in memory only)
            """;

    private Main() {}

    public static void main(String[] arguments) {
        switch (arguments.length == 0 ? "" : arguments[0]) {
            case "--help", "-h" -> System.out.print(HELP);
            case "--version", "-v" ->
                System.out.println("Cinnabar server v=" + Server.version() + " (follows Redis "
                        + Dialect.REDIS.version() + " and Valkey " + Dialect.VALKEY.version() + ")");
            default -> System.exit(serve(List.of(arguments)));
        }
    }

    private static int serve(List<String> arguments) {
        ignoreHangUp();
        CompletableFuture<Server> server = new CompletableFuture<>();
        try {
            // The shutdown hook is added in the loop's first turn. From then on a signal stops the server in order,
            // even while it loads, and no write has been answered before then.
            server.complete(new Server(
                    InstantSource.system(),
                    false,
                    engine -> engine.scheduler().post(() -> stopOnSignal(server)),
                    config -> new ConfigSource(config).commandLine(arguments)));
        } catch (ConfigException e) {
            return refuse(e);
        } catch (InvalidPathException e) {
            return refuse(ConfigException.of(e));
        }
        return server.join().awaitEnd() ? 0 : 1;
    }

    private static int refuse(ConfigException reason) {
        System.err.println("cinnabar: " + reason.getMessage());
        return 1;
    }

    /**
     * Log rotation sends SIGHUP, which would stop the JVM. The log file is opened for each line, so there is nothing to
     * do. The JDK's only API for signals draws a compiler warning that cannot be suppressed, hence the reflection.
     */
    private static void ignoreHangUp() {
        try {
            Class<?> signal = Class.forName("sun.misc.Signal");
            Class<?> handler = Class.forName("sun.misc.SignalHandler");
            Object hangUp = signal.getConstructor(String.class).newInstance("HUP");
            signal.getMethod("handle", signal, handler)
                    .invoke(null, hangUp, handler.getField("SIG_IGN").get(null));
        } catch (ReflectiveOperationException e) {
            // Windows has no such signal.
        }
    }

    private static void stopOnSignal(CompletableFuture<Server> started) {
        // After SIGTERM the JVM would exit with status 143. The hook halts it instead, so that a clean stop gives 0.
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            Server server = started.join();
            server.stop();
            Runtime.getRuntime().halt(server.awaitEnd() ? 0 : 1);
        }));
    }
}
