package dev.cinnabar.server.internal.net;

import com.sun.management.UnixOperatingSystemMXBean;
import dev.cinnabar.server.internal.base.config.ConfigException;
import dev.cinnabar.server.internal.base.config.Setting;
import dev.cinnabar.server.internal.engine.Engine;
import java.lang.management.ManagementFactory;

/** Keeps {@code maxclients} below the process's limit on open files, so that clients cannot leave none for a save. */
final class OpenFileLimit {
    /** For the log's parts, snapshots, the log file, a link to a primary, and connections that are being refused. */
    private static final int RESERVED_FILES = 32;
    /** Asking for the limit would slow an embedded server's start, so it waits until it has this many clients. */
    private static final int FEW_CLIENTS = 16;

    private final Engine engine;
    private final Setting<Integer> maxClients;
    /** How many clients there are files for; 0 until it is known. */
    private int room;

    private int atStart;

    OpenFileLimit(Engine engine) {
        this.engine = engine;
        maxClients = engine.config().shared().maxClients.onChange(this::checkChange);
        engine.lifecycle().onStart(() -> {
            atStart = engine.sessions().maxClients();
            if (!engine.isEmbedded()) {
                lowerMaxClients();
            }
        });
    }

    /** Whether the newest connection is one too many. */
    boolean isExceeded() {
        if (engine.sessions().count() >= FEW_CLIENTS) {
            lowerMaxClients();
        }
        return engine.sessions().count() > engine.sessions().maxClients();
    }

    private void lowerMaxClients() {
        int wanted = engine.sessions().maxClients();
        if (wanted > room()) {
            if (maxClients.isDefault()) {
                maxClients.setDefault(room); // so that CONFIG REWRITE does not keep it
            } else {
                maxClients.set(room);
            }
            engine.log()
                    .warning("maxclients has been reduced from " + wanted + " to " + room
                            + " to fit the limit on open files. For more, raise 'ulimit -n' by " + (wanted - room));
        }
    }

    private void checkChange() {
        int wanted = engine.sessions().maxClients();
        if (wanted == atStart) {
            lowerMaxClients(); // undoing a refused CONFIG SET brings this value back, and must not fail in turn
        } else if (wanted > room()) {
            throw new ConfigException(
                    "The operating system is not able to handle the specified number of clients, try with " + room);
        }
    }

    private int room() {
        if (room == 0) {
            long free = Integer.MAX_VALUE;
            if (ManagementFactory.getOperatingSystemMXBean() instanceof UnixOperatingSystemMXBean system
                    && system.getMaxFileDescriptorCount() > 0) {
                long others =
                        system.getOpenFileDescriptorCount() - engine.sessions().count();
                free = system.getMaxFileDescriptorCount() - others - RESERVED_FILES;
            }
            room = (int) Math.max(1, Math.min(Integer.MAX_VALUE, free));
        }
        return room;
    }
}
