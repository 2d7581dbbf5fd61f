package dev.cinnabar.server.internal.topology.cluster;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Numbers;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.engine.Transaction;
import dev.cinnabar.server.internal.storage.store.Database;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.Keyspace;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Which of a request's keys this node has, which decides who serves it while their slot is moving. */
final class MigratingKeys {
    final Set<Bytes> names = new HashSet<>();
    boolean anyPresent;
    boolean anyMissing;
    /** Whether a key goes to another database, where the other node may hold one of that name. */
    boolean changesDatabase;

    MigratingKeys(Session session, List<Transaction.Queued> requests) {
        Database database = session.db();
        for (Transaction.Queued request : requests) {
            Args args = request.args();
            switch (request.command().id()) {
                case SELECT -> database = selected(database, args.at(1));
                case MOVE -> changesDatabase = true;
                case COPY -> {
                    for (int i = 3; i + 1 < args.count(); i++) {
                        changesDatabase |= args.is(i, "db") && !args.at(i + 1).equals(Bytes.of(database.index()));
                    }
                }
                default -> {}
            }
            look(database, request);
        }
    }

    private static Database selected(Database current, Bytes text) {
        long index = Numbers.parseOrSmallest(text.array(), text.offset(), text.length());
        Keyspace keyspace = current.keyspace();
        return index >= 0 && index < keyspace.databaseCount() ? keyspace.database((int) index) : current;
    }

    private void look(Database database, Transaction.Queued request) {
        request.command().findKeys(request.args(), (index, access) -> {
            Bytes key = request.args().at(index);
            Entry entry = database.inspect(key);
            boolean present =
                    entry != null && entry.expiresAt() >= database.keyspace().now();
            names.add(key);
            anyPresent |= present;
            anyMissing |= !present;
        });
    }
}
