package dev.cinnabar.binlog;

import java.util.Locale;

/** A table's full name. */
record Table(String database, String name) {
    /** For comparing. Where the server tells cases apart, this can only invalidate too much. */
    Table folded() {
        return new Table(database.toLowerCase(Locale.ROOT), name.toLowerCase(Locale.ROOT));
    }

    @Override
    public String toString() {
        return database + "." + name;
    }
}
