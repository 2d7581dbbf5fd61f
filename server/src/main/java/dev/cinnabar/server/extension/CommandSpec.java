package dev.cinnabar.server.extension;

/** Describes a command, for the dispatcher, COMMAND, ACL, a cluster's clients and the cache's prefetcher alike. */
public interface CommandSpec {
    /** What the server and clients need to know of a command. */
    enum Flag {
        /** May change data. Only such a command can update a key, and a replica refuses it. */
        WRITE,
        /** Reads data and changes none. */
        READONLY,
        /** May need more memory, so it is refused when memory is full. */
        DENYOOM,
        /** Takes constant or logarithmic time. */
        FAST,
        /** Not FAST to clients, but as quick if its request and its reply are small. The server then need not time each run. */
        QUICK,
        /** For administrators: it joins the ACL categories {@code admin} and {@code dangerous}. */
        ADMIN,
        /** Refused inside a script. */
        NOSCRIPT,
        /** Allowed while data is loading. */
        LOADING,
        /** Allowed on a replica whose data is stale. */
        STALE
    }

    /** What a command does with a key, which decides the ACL rights that it needs. */
    enum Access {
        /** Reveals the value. */
        READS,
        /** Changes the value without revealing it. */
        UPDATES,
        /** Changes the value, and reveals some of it. */
        READS_AND_UPDATES,
        /** Replaces the value. */
        OVERWRITES
    }

    /**
     * Describes the arguments after the command's name, for COMMAND DOCS and HELP.
     *
     * <pre>{@code
     * <member>              any string
     * <count:int>           also :double, :time (Unix time), :pattern and :key
     * <key>                 short for <key:key>
     * NX                    a keyword
     * [LIMIT <count:int>]   optional
     * (LEFT|RIGHT)          one of these
     * <member> ...          once or more; (<field> <value>) ... repeats all that is in the brackets
     * }</pre>
     */
    CommandSpec usage(String syntax);

    /** Adds flags. */
    CommandSpec flags(Flag... flags);

    /** Adds ACL categories, new or existing, beyond those that follow from the flags. The first is the group in COMMAND DOCS. */
    CommandSpec categories(String... names);

    /** Says that the first argument is a key. */
    default CommandSpec key(Access access) {
        return keys(1, 1, 1, access);
    }

    /** Says that every {@code step}th argument from {@code first} to {@code last} is a key. The last argument is also -1. */
    CommandSpec keys(int first, int last, int step, Access access);

    /** Says that the argument at {@code countIndex} is the number of keys that follow it. */
    CommandSpec countedKeys(int countIndex, Access access);

    /** Ends the description with the code that runs the command. */
    void run(CommandHandler handler);
}
