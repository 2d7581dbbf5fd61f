package dev.cinnabar.server.internal.command.fieldexpiry;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.command.core.FullMemoryWrites;
import dev.cinnabar.server.internal.command.core.HashCommands;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.storage.store.KeyEvent;
import dev.cinnabar.server.internal.storage.store.Table;
import dev.cinnabar.server.internal.storage.value.HashValue;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Sets or removes the deadline of some fields of a hash, for one command. Only the fields that changed are journalled.
 */
final class FieldExpiryUpdate {
    static final KeyEvent EXPIRE = KeyEvent.Kind.HASH.event("hexpire");

    static final Bytes FIELDS = Bytes.of("FIELDS");

    private static final KeyEvent PERSIST = KeyEvent.Kind.HASH.event("hpersist");

    /** Whether the deadline has passed, so that fields are deleted instead. */
    final boolean deletes;

    private final Session client;
    private final Bytes key;
    private final long deadline;
    private final List<Bytes> changed = new ArrayList<>();

    FieldExpiryUpdate(Session client, Bytes key, long deadline) {
        this.client = client;
        this.key = key;
        this.deadline = deadline;
        this.deletes = client.keyspace().isPast(deadline);
        if (!deletes && deadline != Table.NEVER) {
            FullMemoryWrites.require(client, Long.BYTES);
        }
    }

    /** Changes a field that exists. */
    void apply(HashValue hash, Bytes field) {
        try {
            if (deletes) {
                hash.remove(field);
            } else {
                hash.setDeadline(field, deadline);
            }
        } catch (OutOfMemoryError e) {
            finish(hash); // the journal must get the fields before this one
            throw e;
        }
        changed.add(field);
    }

    /** The keyspace notification for this change. */
    KeyEvent event() {
        if (deletes) {
            return client.engine().dialect().pastDeadlineIsDeletion()
                    ? HashCommands.DELETE
                    : KeyEvent.FIELDS_EXPIRED_IN_HASH;
        }
        return deadline == Table.NEVER ? PERSIST : EXPIRE;
    }

    /** Reports the changes. */
    void finish(@Nullable HashValue hash) {
        finish(hash, event().about(changed));
    }

    /** Reports the changes as {@code event}, and returns whether there were any. */
    boolean finish(@Nullable HashValue hash, KeyEvent event) {
        if (hash == null || changed.isEmpty()) {
            return false;
        }
        if (deletes) {
            client.keyspace().stats().countExpiredFields(changed.size());
        }
        boolean persists = deadline == Table.NEVER;
        hash.entry().changed(event, changed.size());
        if (client.isJournalled()) {
            List<Bytes> words = new ArrayList<>(List.of(key));
            if (!deletes && !persists) {
                words.add(Bytes.of(deadline));
            }
            if (!deletes) {
                Collections.addAll(words, FIELDS, Bytes.of(changed.size()));
            }
            words.addAll(changed);
            client.journalAs(deletes ? "HDEL" : persists ? "HPERSIST" : "HPEXPIREAT", words);
        }
        return true;
    }
}
