package dev.cinnabar.server.internal.net;

import dev.cinnabar.server.internal.base.config.ConfigException;
import dev.cinnabar.server.internal.base.config.Setting;
import dev.cinnabar.server.internal.engine.Engine;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The {@code io-threads} setting. At 1 the loop serves all sockets. A change applies to connections that are made after it. */
final class IoThreads {
    private final Turns turns;
    private final Setting<Integer> count;
    private final List<IoThread> threads = new ArrayList<>();

    IoThreads(Turns turns) {
        this.turns = turns;
        Engine engine = turns.engine;
        count = engine.config().integer("io-threads", 1, 1, 256).onChange(this::start);
        engine.lifecycle().onStart(this::start);
    }

    private int wanted() {
        return count.get() == 1 ? 0 : count.get();
    }

    private void start() {
        try {
            while (threads.size() < wanted()) {
                threads.add(new IoThread(turns, threads.size() + 1));
            }
        } catch (IOException | OutOfMemoryError e) {
            throw new ConfigException("can't start " + wanted() + " I/O threads: " + e.getMessage(), e);
        }
        turns.engine.stats().ioThreadsActive = wanted() > 0;
    }

    /** The thread with the fewest connections, or null if the loop serves new ones. */
    @Nullable
    IoThread leastBusy() {
        IoThread best = null;
        for (IoThread thread : threads.subList(0, Math.min(wanted(), threads.size()))) {
            if (best == null || thread.connections() < best.connections()) {
                best = thread;
            }
        }
        return best;
    }

    /** Called by the loop once no more requests run. Each thread sends its last replies and closes its sockets. */
    void stop() {
        if (!threads.isEmpty()) {
            List<IoThread> stopping = List.copyOf(threads);
            threads.clear();
            stopping.forEach(IoThread::wakeUp);
            turns.leave();
            try {
                stopping.forEach(IoThread::awaitEnd);
            } finally {
                turns.enterAsLoop();
            }
        }
    }
}
