package dev.cinnabar.server.internal.feature.replication;

import dev.cinnabar.server.internal.base.config.Address;
import dev.cinnabar.server.internal.base.config.Config;
import dev.cinnabar.server.internal.base.config.DisklessLoad;
import dev.cinnabar.server.internal.base.config.Setting;
import java.util.List;

/** The settings of replication. */
final class Settings {
    private static final int MAX = Integer.MAX_VALUE;

    /** Whether a replica shuts down when a command from its primary fails. With IGNORE it syncs again instead. */
    enum OnError {
        IGNORE,
        PANIC,
        PANIC_ON_REPLICAS
    }

    final Setting<String> primary;
    final Setting<String> password;
    final Setting<String> user;
    final Setting<String> sourceAddress;
    final Setting<Boolean> usesTls;
    final Setting<Boolean> servesStaleData;
    final Setting<Boolean> readOnly;
    final Setting<Boolean> allowsIncomplete;
    final Setting<Boolean> announced;
    final Setting<String> announcedHost;
    final Setting<Integer> announcedPort;
    final Setting<Integer> priority;
    final Setting<DisklessLoad> disklessLoad;
    final Setting<OnError> onError;
    final Setting<Long> backlogBytes;
    final Setting<Long> backlogSeconds;
    final Setting<Integer> pingSeconds;
    final Setting<Integer> timeoutSeconds;
    final Setting<Boolean> disklessSync;
    final Setting<Integer> syncDelaySeconds;
    final Setting<Integer> syncDelayReplicas;
    final Setting<Integer> minReplicas;
    final Setting<Integer> maxLagSeconds;
    final Setting<Integer> shutdownSeconds;

    Settings(Config config) {
        primary = config.shared().primary;
        config.onRewrite(
                primary.name(), () -> primary.get().isEmpty() ? List.of() : List.of(Config.words(primary.get())));
        password = config.shared().primaryPassword;
        user = config.text("primaryuser masteruser", "").with(Setting.Trait.SECRET);
        sourceAddress = config.text("bind-source-addr", "");
        usesTls = config.flag("tls-replication", false);
        servesStaleData = config.flag("replica-serve-stale-data slave-serve-stale-data", true);
        readOnly = config.flag("replica-read-only slave-read-only", true);
        allowsIncomplete = config.flag("replica-allow-incomplete", false);
        announced = config.flag("replica-announced", true);
        announcedHost = config.text("replica-announce-ip slave-announce-ip", "");
        announcedPort = config.integer("replica-announce-port slave-announce-port", 0, 0, Address.MAX_PORT);
        priority = config.integer("replica-priority slave-priority", 100, 0, MAX);
        disklessLoad = config.shared().disklessLoad;
        onError = config.choice("propagation-error-behavior", OnError.IGNORE);
        backlogBytes = config.memory("repl-backlog-size", 10 << 20, 1, Long.MAX_VALUE);
        backlogSeconds = config.number("repl-backlog-ttl", 3600, 0, Long.MAX_VALUE);
        pingSeconds = config.integer("repl-ping-replica-period repl-ping-slave-period", 10, 1, MAX);
        timeoutSeconds = config.integer("repl-timeout", 60, 1, MAX);
        disklessSync = config.flag("repl-diskless-sync", true);
        syncDelaySeconds = config.integer("repl-diskless-sync-delay", 0, 0, MAX);
        syncDelayReplicas = config.integer("repl-diskless-sync-max-replicas", 0, 0, MAX);
        minReplicas = config.integer("min-replicas-to-write min-slaves-to-write", 0, 0, MAX);
        maxLagSeconds = config.integer("min-replicas-max-lag min-slaves-max-lag", 10, 0, MAX);
        shutdownSeconds = config.integer("shutdown-timeout", 10, 0, MAX);
    }

    boolean needsReplicas() {
        return minReplicas.get() > 0 && maxLagSeconds.get() > 0;
    }
}
