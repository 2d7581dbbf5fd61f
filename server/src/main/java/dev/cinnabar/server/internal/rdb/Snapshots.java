package dev.cinnabar.server.internal.rdb;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Doubles;
import dev.cinnabar.server.internal.base.config.Dialect;
import dev.cinnabar.server.internal.base.config.Setting;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Info;
import dev.cinnabar.server.internal.storage.store.Database;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Takes a server's snapshots, one at a time. Receivers that wait for their turn share the next. */
public final class Snapshots {
    /** The output format. */
    public enum Format {
        /** For the server that this one presents itself as. The three RDB formats differ only if a field expires. */
        RDB,
        RDB_FOR_REDIS,
        RDB_FOR_VALKEY,
        COMMANDS
    }

    private record Request(Format format, Receiver receiver) {}

    private final Engine engine;
    private final Rdb rdb;
    private final Setting<Integer> keyDelayMicros;
    private final List<Request> waiting = new ArrayList<>();
    private @Nullable Snapshot running;
    private Runnable onHoldChange = () -> {};
    private boolean holdsWrites;

    public Snapshots(Engine engine, Rdb rdb) {
        this.engine = engine;
        this.rdb = rdb;
        keyDelayMicros = engine.config()
                .integer("rdb-key-save-delay", 0, Integer.MIN_VALUE, Integer.MAX_VALUE)
                .with(Setting.Trait.HIDDEN);
        engine.scheduler().everyTick(() -> {
            if (running != null && !holdsWrites) {
                running.resume();
            }
        });
        engine.lifecycle().onClose(() -> {
            waiting.clear();
            if (running != null) {
                running.pipe().close();
                running = null;
            }
        });
        engine.info().add(Info.Section.PERSISTENCE, this::describe);
    }

    /** Starts a snapshot now if it can, and otherwise once the running one, or the transaction or script, has ended. */
    public void request(Format format, Receiver... receivers) {
        assert !engine.callerThread().isActive() : "an interrupt would close the file; see Flag.DOES_IO";
        for (Receiver receiver : receivers) {
            waiting.add(new Request(format, receiver));
        }
        if (engine.dispatcher().isNested()) {
            engine.scheduler().post(this::startNext);
        } else {
            startNext();
        }
    }

    /** Drops a receiver, waiting or served. A call to it may still be under way: closing its channel ends that. */
    public void cancel(Receiver receiver) {
        waiting.removeIf(request -> request.receiver.equals(receiver));
        if (running != null && running.pipe().receivers().remove(receiver)) {
            running.resume();
        }
    }

    /** Whether a snapshot is being taken for anyone. */
    public boolean isBusy() {
        return running != null && !running.pipe().receivers().isEmpty();
    }

    /** Whether clients' writes should wait, because the disk has fallen far behind the running snapshot. */
    public boolean holdsWrites() {
        return holdsWrites;
    }

    public void onHoldChange(Runnable listener) {
        onHoldChange = listener;
    }

    /**
     * Writes the data set on the calling thread, which is the engine's, with only {@link Receiver#write} and
     * {@link Receiver#finish}. Nothing changes meanwhile, so it can run beside a background snapshot.
     */
    public void writeNow(Format format, Receiver receiver) throws IOException {
        assert !engine.callerThread().isActive() : "an interrupt would close the file; see Flag.DOES_IO";
        Layout layout = layout(format);
        Encoder encoder = new Encoder(rdb.compressor() != null, bytes -> {
            try {
                receiver.write(bytes);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
        RdbOutput out = new RdbOutput(rdb.compressor(), new RdbOutput.Drain() {
            @Override
            public byte[] exchange(byte[] filled, int length, int wanted) {
                encoder.raw(new Bytes(filled, 0, length));
                return filled.length == Pipe.BLOCK_BYTES ? filled : new byte[Pipe.BLOCK_BYTES];
            }

            @Override
            public void longString(Bytes text) {
                encoder.longString(text);
            }
        });
        try {
            layout.head(out);
            for (int i = 0; i < engine.keyspace().databaseCount(); i++) {
                Database database = engine.keyspace().database(i);
                if (database.size() > 0) {
                    layout.select(i, out);
                    database.forEach(entry -> layout.write(entry, out));
                }
            }
            out.flush();
            encoder.finish(layout);
        } catch (UncheckedIOException e) {
            throw requireNonNull(e.getCause());
        } catch (CommandException | OutOfMemoryError e) {
            throw new IOException(e.toString(), e);
        }
        receiver.finish();
    }

    private Layout layout(Format format) {
        return switch (format) {
            case RDB -> new RdbLayout(rdb, rdb.dialect());
            case RDB_FOR_REDIS -> new RdbLayout(rdb, Dialect.REDIS);
            case RDB_FOR_VALKEY -> new RdbLayout(rdb, Dialect.VALKEY);
            case COMMANDS -> new CommandLayout(rdb);
        };
    }

    private void startNext() {
        if (running != null || waiting.isEmpty() || engine.lifecycle().isStopping()) {
            return;
        }
        Format format = waiting.get(0).format;
        List<Request> served =
                waiting.stream().filter(request -> request.format == format).toList();
        waiting.removeAll(served);
        engine.journal().flush();
        List<Receiver> receivers = new ArrayList<>();
        Map<Receiver, IOException> refused = new LinkedHashMap<>();
        for (Request request : served) {
            try {
                request.receiver.begin();
                receivers.add(request.receiver);
            } catch (IOException e) {
                refused.put(request.receiver, e);
            }
        }
        if (!receivers.isEmpty()) {
            running = new Snapshot(engine, layout(format), receivers, keyDelayMicros, this::setHold);
            running.begin(this::ended);
        }
        refused.forEach(Receiver::ended);
        startNext();
    }

    private void ended() {
        running = null;
        startNext();
    }

    private void setHold(boolean on) {
        if (holdsWrites != on) {
            holdsWrites = on;
            onHoldChange.run();
        }
    }

    private void describe(Info.Fields fields) {
        long seen = running == null ? 0 : running.keysSeen();
        long all = running == null ? 0 : running.keysInAll();
        fields.add("current_cow_size", running == null ? 0 : running.bufferedBytes());
        fields.add("current_fork_perc", Doubles.fixed(100.0 * seen / Math.max(1, all), 2));
        fields.add("current_save_keys_processed", seen);
        fields.add("current_save_keys_total", all);
    }
}
