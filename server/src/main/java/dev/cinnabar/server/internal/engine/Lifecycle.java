package dev.cinnabar.server.internal.engine;

import dev.cinnabar.server.internal.base.config.Log;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** The start and the end of a server. All hooks run on the engine thread. */
public final class Lifecycle {
    /** The options of SHUTDOWN. */
    public enum ShutdownOption {
        SAVE,
        NOSAVE,
        NOW,
        FORCE
    }

    private final List<Runnable> starters = new ArrayList<>();
    private final List<Consumer<Set<ShutdownOption>>> preparers = new ArrayList<>();
    private final ArrayDeque<Runnable> closers = new ArrayDeque<>();
    private boolean stopping;
    private volatile boolean stopRequested;

    /** Runs once the settings are loaded, in order of registration. It throws {@link ConfigException} to refuse. */
    public void onStart(Runnable task) {
        starters.add(task);
    }

    /** Runs before an orderly end, and throws {@link CommandException} to keep the server running. */
    public void beforeShutdown(Consumer<Set<ShutdownOption>> task) {
        preparers.add(task);
    }

    /** Runs at every end, also after a failed start, in reverse order of registration. */
    public void onClose(Runnable task) {
        closers.push(task);
    }

    public void start() {
        starters.forEach(Runnable::run);
    }

    /** Ends the loop after this turn, unless a hook objects. */
    public void shutDown(Set<ShutdownOption> options) {
        if (!stopping) {
            preparers.forEach(task -> task.accept(options));
            stopping = true;
        }
    }

    /** As {@link #shutDown}, but the loop ends even if a hook fails. */
    public void forceShutDown(Set<ShutdownOption> options) {
        try {
            shutDown(options);
        } finally {
            stopping = true;
        }
    }

    /** Tells work that keeps the loop from its tasks that a shutdown is waiting. Any thread may call it. */
    public void requestStop() {
        stopRequested = true;
    }

    public boolean isStopRequested() {
        return stopRequested;
    }

    public boolean isStopping() {
        return stopping;
    }

    public void close(Log log) {
        while (!closers.isEmpty()) {
            try {
                closers.pop().run();
            } catch (RuntimeException e) {
                log.failure("Error while closing", e);
            }
        }
    }
}
