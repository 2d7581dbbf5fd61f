package dev.cinnabar.server.internal.feature.persistence;

import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.engine.Command;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Flag;
import dev.cinnabar.server.internal.engine.Gate;
import dev.cinnabar.server.internal.engine.Info;
import dev.cinnabar.server.internal.engine.Session;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.util.Locale;
import java.util.concurrent.TimeUnit;

/** The time during which a server loads data. It answers LOADING meanwhile, and shows its progress in INFO. */
public final class Loading implements Gate {
    private static final long SERVE_EVERY_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    private final Engine engine;
    private boolean active;
    private boolean serves;
    private long startedAtMillis;
    private long startedAtNanos;
    private long servedAtNanos;
    private long totalBytes;
    private long loadedBytes;

    Loading(Engine engine) {
        this.engine = engine;
    }

    /** Starts refusing requests. {@code bytes} is the size of the data, or 0 if unknown. */
    public void begin(long bytes, boolean servesOthers) {
        active = true;
        serves = servesOthers;
        totalBytes = bytes;
        loadedBytes = 0;
        startedAtMillis = engine.keyspace().now();
        startedAtNanos = System.nanoTime();
        servedAtNanos = startedAtNanos;
        engine.admission().setGate(Gate.Stage.LOADING, this);
    }

    public void end() {
        active = false;
        engine.admission().setGate(Gate.Stage.LOADING, null);
    }

    public boolean isActive() {
        return active;
    }

    /**
     * Wraps the source of a load that keeps the engine thread. Reading it counts the progress and now and then answers
     * other clients; if one of them shuts the server down it throws {@link InterruptedIOException}.
     */
    public InputStream watch(InputStream source) {
        return new FilterInputStream(source) {
            @Override
            public int read(byte[] target, int at, int length) throws IOException {
                serveOthersIfDue();
                int received = in.read(target, at, length);
                loadedBytes += Math.max(0, received);
                return received;
            }
        };
    }

    private void serveOthersIfDue() throws InterruptedIOException {
        if (serves && System.nanoTime() - servedAtNanos >= SERVE_EVERY_NANOS) {
            engine.scheduler().serveOthers();
            servedAtNanos = System.nanoTime();
            if (engine.lifecycle().isStopping()) {
                throw new InterruptedIOException("the server is shutting down");
            }
        }
    }

    @Override
    public void check(Session session, Command command, Args args, int flags) {
        if (!Flag.LOADING.isIn(flags)) {
            throw new CommandException("LOADING " + engine.dialect().title() + " is loading the dataset in memory");
        }
    }

    void describe(Info.Fields fields) {
        fields.add("loading", active ? 1 : 0);
        fields.add("async_loading", 0);
        if (active) {
            double done = totalBytes == 0 ? 0 : Math.min(1, (double) loadedBytes / totalBytes);
            double seconds = (System.nanoTime() - startedAtNanos) / 1e9;
            fields.add("loading_start_time", startedAtMillis / 1000);
            fields.add("loading_total_bytes", totalBytes);
            fields.add("loading_loaded_bytes", loadedBytes);
            fields.add("loading_loaded_perc", String.format(Locale.ROOT, "%.2f", done * 100));
            fields.add("loading_eta_seconds", done == 0 ? 1 : Math.round(seconds * (1 - done) / done));
        }
    }
}
