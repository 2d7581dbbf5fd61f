package dev.cinnabar.server.internal.base.config;

import static dev.cinnabar.server.internal.base.config.Setting.Trait.HIDDEN;
import static dev.cinnabar.server.internal.base.config.Setting.Trait.IMMUTABLE;
import static dev.cinnabar.server.internal.base.config.Setting.Trait.SECRET;

import java.util.List;
import java.util.stream.Stream;

/** The settings of a cluster, which this server does not join, and those of replication that mean nothing here. */
public final class StandaloneSettings {
    static final List<String> ANNOUNCED_PORTS =
            announced("port", "bus-port", "tls-port", "client-port", "client-tls-port");
    static final List<String> ANNOUNCED_NAMES =
            announced("ip", "hostname", "human-nodename", "client-ipv4", "client-ipv6");

    private static final int MAX = Integer.MAX_VALUE;

    private StandaloneSettings() {}

    public static void declare(Config config) {
        InertDeclarations inert = new InertDeclarations(config);
        replication(inert);
        cluster(inert);
    }

    private static List<String> announced(String... endings) {
        return Stream.of(endings).map(ending -> "cluster-announce-" + ending).toList();
    }

    private static void replication(InertDeclarations inert) {
        inert.only(
                "replica-ignore-maxmemory slave-ignore-maxmemory", "yes", "a replica leaves evicting to its primary");
        inert.flag("replica-lazy-flush slave-lazy-flush", true);
        inert.flag("replica-ignore-disk-write-errors", false);
        inert.memory("replica-full-sync-buffer-limit", 0, 0);
        inert.flag("repl-disable-tcp-nodelay", false);
        inert.flag("dual-channel-replication-enabled", false);
        inert.flag("repl-rdb-channel", false, HIDDEN);
        inert.only("repl-mptcp", "no", "Multipath TCP is not supported", IMMUTABLE);
        inert.flag("rdb-del-sync-files", false);
        inert.text("tls-client-cert-file", "");
        inert.text("tls-client-key-file", "");
        inert.text("tls-client-key-file-pass", "", SECRET);
    }

    private static void cluster(InertDeclarations inert) {
        inert.only("cluster-enabled", "no", "this server can't join a cluster", IMMUTABLE);
        inert.text("cluster-config-file", "nodes.conf", IMMUTABLE);
        inert.choice("cluster-config-save-behavior", "sync best-effort");
        inert.number("cluster-port", 0, 0, Address.MAX_PORT, IMMUTABLE);
        inert.number("cluster-databases", 1, 1, MAX, IMMUTABLE);
        ANNOUNCED_PORTS.forEach(name -> inert.number(name, 0, 0, Address.MAX_PORT));
        ANNOUNCED_NAMES.forEach(name -> inert.text(name, ""));
        inert.choice("cluster-preferred-endpoint-type", "ip hostname unknown-endpoint");
        inert.flag("cluster-allow-pubsubshard-when-down", true);
        inert.flag("cluster-allow-reads-when-down", false);
        inert.flag("cluster-allow-replica-migration", true);
        inert.flag("cluster-require-full-coverage", true);
        inert.flag("cluster-replica-no-failover cluster-slave-no-failover", false);
        inert.number("cluster-replica-validity-factor cluster-slave-validity-factor", 10, 0, MAX);
        inert.number("cluster-node-timeout", 15_000, 0, Long.MAX_VALUE);
        inert.number("cluster-manual-failover-timeout", 5000, 1, MAX);
        inert.number("cluster-migration-barrier", 1, 0, MAX);
        inert.number("cluster-blacklist-ttl", 60, 0, Long.MAX_VALUE);
        inert.memory("cluster-link-sendbuf-limit", 0, 0);
        inert.flag("cluster-slot-stats-enabled", false);
        inert.number("cluster-slot-migration-log-max-len", 1000, 0, Long.MAX_VALUE);
        inert.number("cluster-compatibility-sample-ratio", 0, 0, 100);
        inert.declare(
                "slot-migration-max-failover-repl-bytes",
                "0",
                text -> text.equals("-1") ? text : Long.toString(Config.parseMemory(text)));
        inert.flag("tls-cluster", false);
    }
}
