package dev.cinnabar.server.internal.base.config;

import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.function.Function;

/** The settings that several packages use. Any other setting is a field of the class that declares it. */
public final class SharedSettings {
    static final int MAX_DATABASES = 65_536;

    public final Setting<Path> dir;
    public final Setting<Integer> port;
    public final Setting<Integer> tlsPort;
    public final Setting<Integer> databases;
    public final Setting<Integer> maxClients;
    public final Setting<Long> maxMemory;
    /** The default user's password. */
    public final Setting<String> password;
    /** The password that a replica gives to its primary. */
    public final Setting<String> primaryPassword;
    /** The host and port of the server that this one replicates, or nothing. */
    public final Setting<String> primary;

    public final Setting<DisklessLoad> disklessLoad;
    public final Setting<String> availabilityZone;

    SharedSettings(Config config) {
        dir = config.declare("dir", Path.of("").toAbsolutePath(), SharedSettings::parseFolder, Path::toString)
                .with(Setting.Trait.PROTECTED);
        port = config.integer("port", 6379, 0, 65_535);
        tlsPort = config.integer("tls-port", 0, 0, 65_535);
        databases = config.integer("databases", 16, 1, MAX_DATABASES).with(Setting.Trait.IMMUTABLE);
        maxClients = config.integer("maxclients", 10_000, 1, Integer.MAX_VALUE);
        maxMemory = config.memory("maxmemory", 0, 0, Long.MAX_VALUE);
        password = config.text("requirepass", "").with(Setting.Trait.SECRET);
        primaryPassword = config.text("primaryauth masterauth", "").with(Setting.Trait.SECRET);
        primary = config.declare("replicaof slaveof", "", SharedSettings::checkPrimary, Function.identity())
                .with(Setting.Trait.IMMUTABLE, Setting.Trait.WORDS);
        disklessLoad = config.choice("repl-diskless-load", DisklessLoad.DISABLED);
        availabilityZone = config.text("availability-zone", "");
    }

    private static String checkPrimary(String text) {
        Address address = Address.parse(text);
        return address == null ? "" : String.join(" ", address.words());
    }

    private static Path parseFolder(String text) {
        try {
            return Path.of(text).toAbsolutePath().normalize();
        } catch (InvalidPathException e) {
            throw new ConfigException(e.getReason(), e);
        }
    }
}
