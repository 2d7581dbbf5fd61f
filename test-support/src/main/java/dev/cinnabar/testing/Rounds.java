package dev.cinnabar.testing;

import java.util.List;

/** The length of a long test: full in CI or with {@code -Dfull}, and otherwise short. Both check the same things. */
public final class Rounds {
    static final boolean FULL = Programs.areRequired() || Boolean.getBoolean("full");

    private Rounds() {}

    public static <T> T of(T quick, T full) {
        return FULL ? full : quick;
    }

    /** The variants of a slow parameterized test: all of them, or in a short round the first {@code quick}. */
    public static <T> List<T> cases(int quick, List<T> all) {
        return of(all.subList(0, quick), all);
    }

    /** As {@link #of(Object, Object)}, unless the system property gives a number. */
    public static int of(String property, int quick, int full) {
        return Integer.getInteger(property, of(quick, full));
    }
}
