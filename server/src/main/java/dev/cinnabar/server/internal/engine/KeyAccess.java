package dev.cinnabar.server.internal.engine;

import java.util.List;

/** What a command does with a key, with the flags that COMMAND reports for it. */
public enum KeyAccess {
    /** Reads only facts about the value, such as its length. */
    INSPECTS("RO"),
    READS("RO", "access"),
    INSERTS("RW", "insert"),
    UPDATES("RW", "update"),
    /** Deletes part of the value without returning it. */
    DELETES("RW", "delete"),
    UPDATES_AND_DELETES("RW", "update", "delete"),
    READS_AND_UPDATES("RW", "access", "update"),
    READS_AND_INSERTS("RW", "access", "insert"),
    /** Returns what it deletes. */
    TAKES("RW", "access", "delete"),
    /** Only reads as far as the user can tell, but may change how the value is stored. */
    READS_AND_CACHES("RW", "access"),
    OVERWRITES("OW", "update"),
    CREATES("OW", "insert"),
    REMOVES("RM", "delete"),
    /** A shard channel, which is routed like a key but is not one. */
    CHANNEL("not_key");

    @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
    private final List<String> flags;

    private final boolean reveals;
    private final boolean changes;

    KeyAccess(String... flags) {
        this.flags = List.of(flags);
        reveals = this.flags.contains("access");
        changes = this.flags.contains("insert") || this.flags.contains("update") || this.flags.contains("delete");
    }

    /** Whether the user learns the value, and so needs the right to read it. */
    public boolean reveals() {
        return reveals;
    }

    public boolean changes() {
        return changes;
    }

    public List<String> flags() {
        return flags;
    }
}
