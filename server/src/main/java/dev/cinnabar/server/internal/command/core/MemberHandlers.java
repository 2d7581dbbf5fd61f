package dev.cinnabar.server.internal.command.core;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.Handler;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.KeyEvent;
import dev.cinnabar.server.internal.storage.store.Keyspace;
import dev.cinnabar.server.internal.storage.store.ValueType;
import dev.cinnabar.server.internal.storage.value.Cursor;
import dev.cinnabar.server.internal.storage.value.KeyedValue;
import java.util.ArrayList;
import java.util.List;

/** The handlers that hashes, sets and sorted sets share. */
final class MemberHandlers {
    private MemberHandlers() {}

    static Handler size(ValueType type) {
        return (client, args, reply) -> {
            Entry entry = client.db().readWhole(args.at(1), type);
            reply.integer(entry == null ? 0 : liveSize(client, entry));
        };
    }

    /** Leaves out expired fields that are still to be swept. As in Valkey, a server that may not delete them counts them. */
    private static long liveSize(Session client, Entry entry) {
        return entry.fieldsDueAt() < client.now() && client.keyspace().expiry() == Keyspace.Expiry.DELETE
                ? KeyedValue.at(entry).size()
                : entry.size();
    }

    static Handler contains(ValueType type) {
        return (client, args, reply) -> {
            Entry entry = client.db().read(args.at(1), type);
            reply.integer(entry != null && KeyedValue.at(entry).contains(args.at(2)));
        };
    }

    static Handler remove(ValueType type, KeyEvent event) {
        return (client, args, reply) -> {
            Entry entry = client.db().write(args.at(1), type);
            int removed = 0;
            if (entry != null) {
                KeyedValue members = KeyedValue.at(entry);
                List<Bytes> fields =
                        type == ValueType.HASH && client.keyspace().reportsSubkeys() ? new ArrayList<>() : null;
                int i = 2;
                try {
                    for (; i < args.count(); i++) {
                        if (members.remove(args.at(i))) {
                            removed++;
                            if (fields != null) {
                                fields.add(args.at(i));
                            }
                        }
                    }
                } finally {
                    PartialWrites.reportIfStopped(client, args, 2, i, entry, event);
                }
                if (removed > 0) {
                    entry.changed(fields == null ? event : event.about(fields), removed);
                }
            }
            reply.integer(removed);
        };
    }

    /** Writes the cursor's remaining members. */
    static void list(Cursor cursor, Reply reply) {
        while (cursor.next()) {
            reply.bulk(cursor.member());
        }
    }
}
