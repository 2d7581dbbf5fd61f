package dev.cinnabar.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * MariaDB or MySQL in a process of its own, on a loopback port, with a temporary folder and a row-based binlog. It has
 * the empty database {@code shop}, and {@code root} has no password.
 */
public final class DatabaseProcess implements AutoCloseable {
    private static final Path DEBIAN_SERVER = Path.of("/usr/sbin/mariadbd");
    private static final List<String> SMALL =
            List.of("--innodb-buffer-pool-size=32M", "--innodb-flush-log-at-trx-commit=2", "--innodb-use-native-aio=0");

    private final List<String> command = new ArrayList<>();
    private final int port = ServerProcess.freePort();
    private final Path folder;
    private final boolean mysql;
    private Process process;

    /** Starts MariaDB with further options, which override the defaults, and waits until it is ready. */
    public DatabaseProcess(String... options) {
        this(false, options);
    }

    /** Starts the {@code mysqld} on the PATH. Its URL is for MySQL's own driver. */
    public static DatabaseProcess mysql(String... options) {
        return new DatabaseProcess(true, options);
    }

    private DatabaseProcess(boolean mysql, String[] options) {
        this.mysql = mysql;
        // An ordinary user's PATH has no sbin.
        Path server = mysql
                ? Programs.require("mysqld")
                : Files.isExecutable(DEBIAN_SERVER) ? DEBIAN_SERVER : Programs.require("mariadbd");
        List<String> install = new ArrayList<>(
                mysql
                        ? List.of(server.toString(), "--initialize-insecure")
                        : List.of(
                                Programs.require("mariadb-install-db").toString(),
                                "--auth-root-authentication-method=normal",
                                "--skip-test-db",
                                "--skip-name-resolve"));
        try {
            folder = Files.createTempDirectory("cinnabar-database");
            Files.writeString(
                    folder.resolve("init.sql"), "CREATE DATABASE IF NOT EXISTS shop CHARACTER SET utf8mb4;\n");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        List<String> common =
                new ArrayList<>(List.of("--no-defaults", "--datadir=" + folder.resolve("data"), "--tmpdir=" + folder));
        common.addAll(SMALL);
        common.add(mysql ? "--innodb-redo-log-capacity=8M" : "--innodb-log-file-size=8M");
        install.addAll(1, common);

        command.add(server.toString());
        command.addAll(common);
        command.addAll(List.of(
                "--user=" + System.getProperty("user.name"),
                "--bind-address=127.0.0.1",
                "--port=" + port,
                "--socket=" + folder.resolve("socket"),
                mysql ? "--mysqlx=OFF" : "--skip-name-resolve",
                "--init-file=" + folder.resolve("init.sql"),
                "--log-bin=binlog",
                "--binlog-format=ROW",
                "--server-id=1"));
        command.addAll(List.of(options));
        try {
            if (run(install).onExit().join().exitValue() != 0) {
                throw new IllegalStateException(install + " failed:\n" + output());
            }
            process = launch();
        } catch (RuntimeException e) {
            ServerProcess.deleteTree(folder);
            throw e;
        }
    }

    public int port() {
        return port;
    }

    public String jdbcUrl() {
        return (mysql ? "jdbc:mysql" : "jdbc:mariadb") + "://127.0.0.1:" + port + "/shop";
    }

    /** Stops the server cleanly, and starts it again on the same port and data. */
    public void restart() {
        process.destroy();
        process.onExit().join();
        process = launch();
    }

    /** What the latest process has printed. */
    public String output() {
        try {
            return new String(Files.readAllBytes(folder.resolve("output.log")), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private Process run(List<String> words) {
        try {
            return new ProcessBuilder(words)
                    .redirectErrorStream(true)
                    .redirectOutput(folder.resolve("output.log").toFile())
                    .start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private Process launch() {
        Process started = run(command);
        try {
            Polling.until("the database is ready", () -> {
                if (!started.isAlive()) {
                    throw new IllegalStateException(command + " did not start:\n" + output());
                }
                return output().contains("ready for connections");
            });
        } catch (RuntimeException e) {
            started.destroyForcibly().onExit().join();
            throw e;
        }
        return started;
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
        ServerProcess.deleteTree(folder);
    }
}
