package dev.cinnabar.server.internal.topology.cluster;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.storage.store.Database;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.topology.node.InternalClient;
import dev.cinnabar.server.internal.topology.node.Node;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/**
 * Moves keys to another node by DUMP, RESTORE and DEL, so that replicas, watchers and tracking clients hear of it on both
 * sides. It runs on the source's thread, which waits for the target's as it does in MIGRATE.
 */
final class KeyMover {
    private static final int BATCH_BYTES = 1 << 20;

    private final Engine engine;
    private final InternalClient source;
    private final Node target;
    private final List<Args> restorations = new ArrayList<>();
    private long batchBytes;

    KeyMover(Engine engine, Node target) {
        this.engine = engine;
        this.source = new InternalClient(engine);
        this.target = target;
    }

    /** Copies of the keys that pass the test, also of those whose time has passed. */
    static List<Bytes> keys(Database database, Predicate<Bytes> test) {
        List<Bytes> found = new ArrayList<>();
        Bytes view = new Bytes();
        database.forEach(entry -> {
            if (test.test(entry.key(view))) {
                found.add(view.copy());
            }
        });
        return found;
    }

    void move(Predicate<Bytes> chosen) {
        for (int index = 0; index < engine.keyspace().databaseCount(); index++) {
            Database database = engine.keyspace().database(index);
            for (Bytes key : keys(database, chosen)) {
                add(database, key);
                if (batchBytes >= BATCH_BYTES) {
                    send(index);
                }
            }
            send(index);
        }
    }

    private void add(Database database, Bytes key) {
        Bytes payload = source.in(database.index()).call(Args.of(List.of(Bytes.of("dump"), key)));
        Entry entry = database.inspect(key);
        if (entry != null && payload.length() > 0) {
            Bytes deadline = Bytes.of(entry.expires() ? entry.expiresAt() : 0);
            restorations.add(Args.of(
                    List.of(Bytes.of("restore"), key, deadline, payload, Bytes.of("absttl"), Bytes.of("replace"))));
            batchBytes += key.length() + (long) payload.length();
        }
    }

    private void send(int database) {
        if (restorations.isEmpty()) {
            return;
        }
        target.run(receiver -> restorations.forEach(new InternalClient(receiver).in(database)::call));
        restorations.forEach(sent -> source.in(database).call(Args.of(List.of(Bytes.of("del"), sent.at(1)))));
        restorations.clear();
        batchBytes = 0;
    }
}
