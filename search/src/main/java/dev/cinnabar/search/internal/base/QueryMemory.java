package dev.cinnabar.search.internal.base;

/** The limit on what one query may hold: its matches, their fields and what it works out from them. */
public final class QueryMemory {
    private static final long LIMIT = Runtime.getRuntime().maxMemory() / 8;

    private QueryMemory() {}

    public static void check(long bytes) {
        if (bytes > LIMIT) {
            throw Errors.of("OOM the query needs more than " + (LIMIT >> 20)
                    + " MB, an eighth of the heap: narrow it, or load fewer fields");
        }
    }
}
