package dev.cinnabar.server.internal.base.config;

import static dev.cinnabar.server.internal.base.config.Setting.Trait.HIDDEN;
import static dev.cinnabar.server.internal.base.config.Setting.Trait.IMMUTABLE;
import static dev.cinnabar.server.internal.base.config.Setting.Trait.WORDS;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Settings of Redis and Valkey that mean nothing here. They are checked and remembered, so that existing files and tools
 * work. Where a value would promise something that this server does not do, it is refused.
 */
public final class InertSettings {
    private static final int MAX = Integer.MAX_VALUE;

    private InertSettings() {}

    public static void declare(Config config) {
        InertDeclarations inert = new InertDeclarations(config);
        files(inert);
        memoryLayout(inert);
        tuning(inert);
        tls(inert);
        diagnostics(inert);
        process(inert);
        slotMigration(inert);
        config.directive("loadmodule", words -> {
            throw new ConfigException("modules can't be loaded; Lua, JSON, search and RedisBloom's types are built in");
        });
    }

    /** Names each of them in the log, once, when it is found changed from its default: now, or by CONFIG SET. */
    public static void reportChanges(Config config, Log log) {
        Set<Setting<?>> unreported = new LinkedHashSet<>(config.all().values());
        unreported.removeIf(setting -> !setting.has(Setting.Trait.INERT));
        Runnable report = () -> {
            List<Setting<?>> changed = new ArrayList<>(unreported);
            changed.removeIf(Setting::isDefault);
            if (!changed.isEmpty()) {
                changed.forEach(unreported::remove);
                log.warning("These settings have no effect in Cinnabar: "
                        + changed.stream().map(Setting::name).collect(Collectors.joining(", ")));
            }
        };
        unreported.forEach(setting -> setting.onChange(report));
        report.run();
    }

    /** Freeing takes constant time, compaction is always on, and lists and arrays choose their own chunks. */
    private static void memoryLayout(InertDeclarations inert) {
        for (String kind : List.of("eviction", "user-del", "user-flush")) {
            inert.flag("lazyfree-lazy-" + kind, Dialect::freesLazily);
        }
        inert.number("list-max-listpack-size list-max-ziplist-size", -2, Integer.MIN_VALUE, MAX);
        inert.number("list-max-ziplist-entries", 512, 0, MAX, HIDDEN);
        inert.number("list-max-ziplist-value", 64, 0, MAX, HIDDEN);
        inert.number("list-compress-depth", 0, 0, MAX);
        inert.number("array-slice-size", 4096, 256, 65_536);
        inert.number("array-sparse-kmax", 10, 0, 256);
        inert.number("array-sparse-kmin", 5, 0, 256);
        inert.flag("activerehashing", true);
        inert.flag("jemalloc-bg-thread", true);
        inert.flag("disable-thp", true, IMMUTABLE);
        inert.flag("activedefrag", false);
        inert.memory("active-defrag-ignore-bytes", 100 << 20, 1);
        inert.number("active-defrag-threshold-lower", 10, 0, 1000);
        inert.number("active-defrag-threshold-upper", 100, 0, 1000);
        inert.number("active-defrag-cycle-min", 1, 1, 99);
        inert.number("active-defrag-cycle-max", 25, 1, 99);
        inert.number("active-defrag-cycle-us", 500, 0, 100_000);
        inert.number("active-defrag-max-scan-fields", 1000, 1, Long.MAX_VALUE);
        inert.choice("sanitize-dump-payload", "no yes clients"); // payloads are always checked in full
    }

    /** Files are always synced as they grow, and the log is synced on time also while it is rewritten. */
    private static void files(InertDeclarations inert) {
        inert.flag("aof-rewrite-incremental-fsync", true);
        inert.flag("rdb-save-incremental-fsync", true);
        inert.flag("no-appendfsync-on-rewrite", false);
        inert.only("aof-load-corrupt-tail-max-size", "0", "only a torn tail is cut off, never a damaged one");
        inert.only("aof-disable-auto-gc", "no", "the log's obsolete files are always deleted", HIDDEN);
    }

    /** The JDK chooses the ciphers and keeps the sessions. */
    private static void tls(InertDeclarations inert) {
        for (String name : List.of("tls-ciphers", "tls-ciphersuites")) {
            inert.only(name, "", "restrict the JDK's ciphers with -Djdk.tls.server.cipherSuites");
        }
        inert.flag("tls-prefer-server-ciphers", false);
        inert.text("tls-dh-params-file", "");
        inert.flag("tls-session-caching", true);
        inert.number("tls-session-cache-size", 20_480, 0, MAX);
        inert.number("tls-session-cache-timeout", 300, 0, MAX);
        inert.only("tls-auth-clients-user", "off", "a certificate does not log a user in; clients must send AUTH");
        inert.only("tls-auto-reload-interval", "0", "certificates are read again when CONFIG SET changes their files");
    }

    /** The server paces its own work, and Java cannot do the rest. */
    private static void tuning(InertDeclarations inert) {
        inert.number("hz", 10, 0, MAX);
        inert.flag("dynamic-hz", true);
        inert.number("active-expire-effort", 1, 1, 10);
        inert.flag("io-threads-do-reads", false, HIDDEN);
        inert.flag("io-threads-always-active", false, HIDDEN);
        inert.number("events-per-io-thread", 2, 0, MAX, HIDDEN);
        inert.number("min-io-threads-avoid-copy-reply", 7, 0, MAX, HIDDEN);
        inert.number("min-string-size-avoid-copy-reply", 16_384, 0, MAX, HIDDEN);
        inert.number("min-string-size-avoid-copy-reply-threaded", 65_536, 0, MAX, HIDDEN);
        inert.number("prefetch-batch-max-size", 16, 0, 128);
        inert.number("lookahead", 16, 1, MAX);
        inert.flag("lazyexpire-nested-arbitrary-keys", true, HIDDEN);
        inert.flag("vset-force-single-threaded-execution", false);
        inert.number("max-new-connections-per-cycle", 10, 1, 1000);
        inert.number("max-new-tls-connections-per-cycle", 1, 1, 1000);
        inert.number("loading-process-events-interval-bytes", 2 << 20, 1024, MAX, HIDDEN);
        inert.text("rdma-bind", "", WORDS);
        inert.number("rdma-rx-size", 1 << 20, 64 << 10, 16 << 20, IMMUTABLE);
        inert.number("rdma-completion-vector", -1, -1, 1024, IMMUTABLE);
        inert.only("rdma-port", "0", "RDMA is not supported");
        inert.only("mptcp", "no", "Multipath TCP is not supported", IMMUTABLE);
        inert.only("socket-mark-id", "0", "Java can't mark sockets", IMMUTABLE);
        inert.only("lua-replicate-commands", "yes", "scripts are always replicated as their effects", HIDDEN);
        inert.only("gopher-enabled", "no", "Gopher is not supported", HIDDEN);
        inert.only("hash-seed", "", "the hash is always seeded at random", IMMUTABLE);
    }

    /** These concern a C program's crashes, or slow it down for its own tests. */
    private static void diagnostics(InertDeclarations inert) {
        inert.flag("always-show-logo", false, IMMUTABLE);
        inert.flag("hide-user-data-from-log", true); // commands and values are never logged
        inert.text("ignore-warnings", "");
        inert.flag("key-memory-histograms", false);
        inert.flag("crash-log-enabled", true);
        inert.flag("crash-memcheck-enabled", true);
        inert.flag("use-exit-on-panic", false, HIDDEN);
        inert.flag("enable-debug-assert", false, IMMUTABLE, HIDDEN);
        inert.text("debug-context", "", HIDDEN);
        inert.number("watchdog-period", 0, 0, MAX, HIDDEN);
        inert.number("key-load-delay", 0, Integer.MIN_VALUE, MAX, HIDDEN);
        inert.choice("enable-module-command", "no yes local", IMMUTABLE);
    }

    /** A test cluster moves a slot in one step. */
    private static void slotMigration(InertDeclarations inert) {
        String prefix = "cluster-slot-migration-";
        inert.memory(prefix + "handoff-max-lag-bytes", 1 << 20, 0);
        inert.number(prefix + "write-pause-timeout", 10_000, 0, Long.MAX_VALUE);
        inert.number(prefix + "sync-buffer-drain-timeout", 60_000, 0, Long.MAX_VALUE, HIDDEN);
        inert.number(prefix + "max-archived-tasks", 32, 1, MAX, HIDDEN);
        inert.number("cluster-ping-interval", 0, 0, Long.MAX_VALUE, HIDDEN);
    }

    private static void process(InertDeclarations inert) {
        inert.only("daemonize", "no", "the server runs in the foreground; let a service manager start it", IMMUTABLE);
        inert.only("supervised", "no auto", "no supervisor is notified; with systemd use Type=simple", IMMUTABLE);
        inert.flag("set-proc-title", true, IMMUTABLE);
        inert.text("proc-title-template", "{title} {listen-addr} {server-mode}");
        inert.only("syslog-enabled", "no", "the log goes to standard output or to logfile", IMMUTABLE);
        inert.text("syslog-ident", "cinnabar", IMMUTABLE);
        inert.choice("syslog-facility", "local0 local1 local2 local3 local4 local5 local6 local7 user", IMMUTABLE);
        inert.only("oom-score-adj", "no", "set the score from outside, as with systemd's OOMScoreAdjust");
        inert.declare("oom-score-adj-values", "0 200 800", InertSettings::scores, WORDS);
        for (String threads : List.of("server", "bio", "aof-rewrite", "bgsave")) {
            String name = threads + "-cpulist";
            inert.only(name + " " + name.replace('-', '_'), "", "Java can't pin threads; use taskset", IMMUTABLE);
        }
        inert.only("shutdown-on-sigint", "default", "shutdown-on-sigterm covers both signals", WORDS);
        inert.only("locale-collate", " C POSIX C.UTF-8", "text is always ordered by its bytes");
        inert.only("persistence-available", "yes", "use save \"\" and appendonly no instead", HIDDEN);
    }

    private static String scores(String text) {
        List<String> scores = Config.words(text);
        if (scores.size() != 3) {
            throw new ConfigException("wrong number of arguments");
        }
        scores.forEach(score -> Config.within(Config.parseNumber(score), -2000, 2000));
        return text;
    }
}
