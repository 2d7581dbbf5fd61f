package dev.cinnabar.binlog;

/** What decides whether a column can be part of a key, on any database. */
interface KeyColumn {
    enum Use {
        KEY,
        /** Its spelling depends on a time zone, which only the application knows. */
        KEY_FUNCTION_ONLY,
        NONE
    }

    /** The column's type, as the database names it. */
    String type();

    Use use();
}
