package dev.cinnabar.server.internal.base.config;

import static dev.cinnabar.server.internal.base.config.Setting.Trait.IMMUTABLE;

/**
 * The settings of a node in a test cluster. They take the place of those in {@link StandaloneSettings}, and refuse any
 * value that would make a real cluster look different to its clients.
 */
public final class ClusterSettings {
    private static final String OWN_ADDRESS = "a test cluster announces the addresses that it listens on";

    private ClusterSettings() {}

    public static void declare(Config config) {
        InertDeclarations inert = new InertDeclarations(config);
        inert.only("cluster-enabled", "yes", "for a server without cluster mode, start a CinnabarServer", IMMUTABLE);
        inert.only("cluster-require-full-coverage", "no", "a test cluster serves every slot whose primary is up");
        inert.only("cluster-slot-stats-enabled", "no", "a test cluster keeps no statistics by slot");
        inert.only("cluster-port", "0", "a test cluster has no bus", IMMUTABLE);
        inert.only("tls-cluster", "no", "a test cluster has no bus");
        inert.only("cluster-preferred-endpoint-type", "ip", OWN_ADDRESS);
        StandaloneSettings.ANNOUNCED_PORTS.forEach(name -> inert.only(name, "0", OWN_ADDRESS));
        StandaloneSettings.ANNOUNCED_NAMES.forEach(name -> inert.only(name, "", OWN_ADDRESS));

        Setting<Integer> wanted = config.integer("cluster-databases", 1, 1, SharedSettings.MAX_DATABASES)
                .with(IMMUTABLE);
        Setting<Integer> databases = config.shared().databases;
        config.onLoaded(() -> {
            if (config.wasGiven(databases) && !databases.get().equals(wanted.get())) {
                throw new ConfigException("option 'databases' does not apply to a cluster: use 'cluster-databases'");
            }
            config.give(databases, wanted.get());
        });
    }
}
