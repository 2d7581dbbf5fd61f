package dev.cinnabar.server.internal.storage.value;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.LittleEndian;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.Table;
import dev.cinnabar.server.internal.storage.store.TimedFields;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * {@link TimedFields} as a hash uses them: one with deadlines, or with a value too long for {@link Packed}. Valkey packs
 * neither, so its limit on a value's length does not apply.
 */
final class PackedFields extends TimedFields implements ExpiringFields {
    /** Each lookup reads all the deadlines, and from here on a table's fixed cost matters little. */
    private static final int MAX_FIELDS = 32;

    private static final int MAX_BYTES = 4096;

    PackedFields(Entry entry) {
        super(entry);
    }

    /** Gives a hash without deadlines this form, or returns null if it is too large for it. */
    static @Nullable PackedFields convert(HashValue hash) {
        if (!allows(hash.entry, hash.size())) {
            return null;
        }
        long bytes = FIRST;
        for (Cursor cursor = hash.cursor(); cursor.next(); ) {
            bytes += size(cursor.member(), cursor.value());
        }
        if (bytes > MAX_BYTES) {
            return null;
        }
        byte[] payload = new byte[(int) bytes];
        LittleEndian.putShort(payload, 0, hash.size());
        int at = FIRST;
        for (Cursor cursor = hash.cursor(); cursor.next(); ) {
            at = write(payload, at, cursor.member(), cursor.value(), Table.NEVER);
        }
        hash.entry.setTimedFields(new Bytes(payload));
        return new PackedFields(hash.entry);
    }

    private static boolean allows(Entry entry, long count) {
        return count <= MAX_FIELDS
                && entry.database().keyspace().limits().hash().allows((int) count, 0);
    }

    boolean hasRoomFor(long found, Bytes name, Bytes value) {
        long replaced = found == Table.NONE ? 0 : after(found) - found;
        return entry.length() - replaced + size(name, value) <= MAX_BYTES
                && (found != Table.NONE || allows(entry, entry.size() + 1));
    }

    @Override
    public int sizeAt(long now) {
        int alive = 0;
        for (int field = FIRST; field < entry.length(); field = after(field)) {
            alive += deadline(field) >= now ? 1 : 0;
        }
        return alive;
    }

    @Override
    public KeyedCursor cursorAt(long now) {
        return new KeyedCursor() {
            private int field;
            private int next = FIRST;

            @Override
            public boolean next() {
                while (next < entry.length()) {
                    field = next;
                    next = after(field);
                    if (deadline() >= now) {
                        name(field, member);
                        return true;
                    }
                }
                return false;
            }

            @Override
            public void jumpToRandom() {
                next = FIRST;
                for (int steps = ThreadLocalRandom.current().nextInt(sizeAt(now)); steps >= 0; steps--) {
                    next();
                }
            }

            @Override
            public Bytes value() {
                return PackedFields.this.value(field);
            }

            @Override
            public long deadline() {
                return PackedFields.this.deadline(field);
            }
        };
    }
}
