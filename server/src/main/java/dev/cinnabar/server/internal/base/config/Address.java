package dev.cinnabar.server.internal.base.config;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where a server listens. */
public record Address(String host, int port) {
    public static final int MAX_PORT = 65_535;

    /** Reads the {@code replicaof} setting; null if it names no primary. */
    public static @Nullable Address parse(String text) {
        List<String> words = Config.words(text);
        if (words.isEmpty() || String.join(" ", words).equalsIgnoreCase("no one")) {
            return null;
        }
        if (words.size() != 2) {
            throw new ConfigException("wrong number of arguments");
        }
        long port = Config.parseNumber(words.get(1));
        if (port < 0 || port > MAX_PORT) {
            throw new ConfigException("Invalid primary port");
        }
        return new Address(words.get(0), (int) port);
    }

    public boolean isSameAs(Address other) {
        return host.equalsIgnoreCase(other.host) && port == other.port;
    }

    public List<String> words() {
        return List.of(host, Integer.toString(port));
    }

    @Override
    public String toString() {
        return host + ":" + port;
    }
}
