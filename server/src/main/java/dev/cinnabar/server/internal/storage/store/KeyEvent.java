package dev.cinnabar.server.internal.storage.store;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import java.util.List;

/**
 * What happened to a key, as keyspace notifications name it.
 *
 * @param subkeys the fields that it happened to, if {@link Keyspace#reportsSubkeys}
 */
public record KeyEvent(Kind kind, String name, List<Bytes> subkeys) {
    public static final KeyEvent DEL = Kind.GENERIC.event("del");
    public static final KeyEvent EXPIRE = Kind.GENERIC.event("expire");
    public static final KeyEvent PERSIST = Kind.GENERIC.event("persist");
    public static final KeyEvent EXPIRED = Kind.EXPIRED.event("expired");
    public static final KeyEvent FIELDS_EXPIRED = Kind.EXPIRED.event("hexpired");
    public static final KeyEvent FIELDS_EXPIRED_IN_HASH = Kind.HASH.event("hexpired");
    public static final KeyEvent EVICTED = Kind.EVICTED.event("evicted");
    public static final KeyEvent MISS = Kind.MISS.event("keymiss");
    public static final KeyEvent NEW = Kind.NEW.event("new");

    public static final KeyEvent OVERWRITTEN = Kind.OVERWRITTEN.event("overwritten");
    public static final KeyEvent TYPE_CHANGED = Kind.TYPE_CHANGED.event("type_changed");

    /** The same event, having happened to these fields. */
    public KeyEvent about(List<Bytes> fields) {
        return new KeyEvent(kind, name, fields);
    }

    /** The classes of {@code notify-keyspace-events}, with their letters. */
    public enum Kind {
        GENERIC('g'),
        STRING('$'),
        LIST('l'),
        SET('s'),
        HASH('h'),
        ZSET('z'),
        EXPIRED('x'),
        EVICTED('e'),
        STREAM('t'),
        ARRAY('a'),
        MODULE('d'),
        NEW('n'),
        OVERWRITTEN('o'),
        TYPE_CHANGED('c'),
        MISS('m');

        private final char letter;

        Kind(char letter) {
            this.letter = letter;
        }

        public char letter() {
            return letter;
        }

        public KeyEvent event(String name) {
            return new KeyEvent(this, name, List.of());
        }
    }
}
