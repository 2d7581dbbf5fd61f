package dev.cinnabar.server.internal.engine;

import dev.cinnabar.server.internal.base.config.Config;
import org.jspecify.annotations.Nullable;

/** The ACL categories, in the order in which Valkey lists them. */
public enum Category {
    KEYSPACE,
    READ,
    WRITE,
    SET,
    SORTEDSET,
    LIST,
    HASH,
    STRING,
    BITMAP,
    HYPERLOGLOG,
    GEO,
    STREAM,
    ARRAY,
    PUBSUB,
    ADMIN,
    FAST,
    SLOW,
    BLOCKING,
    DANGEROUS,
    CONNECTION,
    TRANSACTION,
    SCRIPTING;

    /** Null unless the name, in lower case, is one of these. Extensions have others. */
    public static @Nullable Category named(String name) {
        for (Category category : values()) {
            if (Config.spell(category).equals(name)) {
                return category;
            }
        }
        return null;
    }
}
