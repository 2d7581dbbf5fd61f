package dev.cinnabar.server.internal.storage.store;

import dev.cinnabar.server.internal.base.bytes.Bytes;

/** Hears of changes to keys. A listener must not change the keyspace, and must copy a key that it keeps. */
public interface KeyListener {
    /** The key was written, deleted, expired or evicted. */
    default void modified(int database, Bytes key) {}

    /** Follows {@link #modified}, and also comes alone for what is no change, such as a miss. */
    default void event(int database, Bytes key, KeyEvent event) {}

    /** A command has emptied a database. {@link #replaced} follows. */
    default void flushed(int database) {}

    /** A whole database was flushed or swapped: {@code before} is what it held, {@code after} what it holds. */
    default void replaced(int database, Database before, Database after) {}
}
