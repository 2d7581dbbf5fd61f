package dev.cinnabar.server.internal.rdb;

import dev.cinnabar.server.internal.bytes.Bytes;
import dev.cinnabar.server.internal.config.Log;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.store.Database;
import dev.cinnabar.server.internal.store.Entry;
import dev.cinnabar.server.internal.store.Table;
import dev.cinnabar.server.internal.value.SortedSetValue;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A JVM's first snapshot would hold up the engine for tens of milliseconds, to load classes and to drop code that was
 * compiled for a server that takes none. So a thread takes one beforehand, of a little data in an engine of its own.
 */
final class Rehearsal implements Receiver {
    private static final AtomicBoolean STARTED = new AtomicBoolean();
    private static final int KEYS = 2000;

    private final Engine engine = new Engine(InstantSource.system(), true);
    private final Snapshots snapshots = new Snapshots(engine, new Rdb(engine.config(), engine.keyspace()));

    private Rehearsal() {}

    static void startOnce() {
        if (!STARTED.getAndSet(true)) {
            Thread thread = new Thread(() -> new Rehearsal().run(), "cinnabar-rehearsal");
            thread.setDaemon(true);
            thread.start();
        }
    }

    private void run() {
        engine.lifecycle().start();
        writeKeys(0);
        snapshots.request(Snapshots.Format.RDB, this);
        writeKeys(1);
        while (snapshots.isBusy()) {
            engine.runDue(System.nanoTime());
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(1));
        }
        engine.lifecycle().close(engine.log());
        listAFolder();
    }

    /** Listing one loads kinds of locks that make the JVM drop the compiled code for sockets. */
    private void listAFolder() {
        try (Stream<Path> files = Files.list(Path.of(System.getProperty("java.home")))) {
            files.forEach(file -> {});
        } catch (IOException e) {
            engine.log().log(Log.Level.VERBOSE, "The first snapshot may take longer to start: " + e);
        }
    }

    private void writeKeys(int round) {
        Database database = engine.keyspace().database(0);
        Bytes setKey = Bytes.of("set");
        for (int i = 0; i < KEYS; i += 1 + round) {
            engine.keyspace().beginCommand(true);
            Bytes key = Bytes.of(i);
            database.putString(database.write(key), key, Bytes.of("a value long enough to be compressed"), Table.NEVER);
            Entry found = database.write(setKey);
            SortedSetValue set = found == null ? SortedSetValue.create(database, setKey) : new SortedSetValue(found);
            set.put(key, (double) i + round);
        }
    }

    @Override
    public void write(Bytes bytes) {}

    @Override
    public void ended(@Nullable IOException failure) {}
}
