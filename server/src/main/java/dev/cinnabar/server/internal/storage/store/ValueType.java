package dev.cinnabar.server.internal.storage.store;

/** What a key can hold. */
public enum ValueType {
    STRING("string", false),
    LIST("list", true),
    SET("set", true),
    ZSET("zset", true),
    HASH("hash", true),
    STREAM("stream", false),

    ARRAY("array", true),
    /** All types of extensions. {@link Entry#typeName} tells them apart. */
    EXTENSION("module", false);

    private static final ValueType[] ALL = values();

    private final String label;
    private final boolean vanishesWhenEmpty;

    ValueType(String label, boolean vanishesWhenEmpty) {
        this.label = label;
        this.vanishesWhenEmpty = vanishesWhenEmpty;
    }

    /** The name that TYPE gives. */
    public String label() {
        return label;
    }

    boolean vanishesWhenEmpty() {
        return vanishesWhenEmpty;
    }

    @SuppressWarnings("EnumOrdinal") // The code lives only in memory.
    int code() {
        return ordinal();
    }

    static ValueType of(int code) {
        return ALL[code];
    }
}
