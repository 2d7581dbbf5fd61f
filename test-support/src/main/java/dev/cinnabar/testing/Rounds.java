package dev.cinnabar.testing;

/** The length of a long test: full in CI or with {@code -Dfull}, and otherwise short. Both check the same things. */
public final class Rounds {
    static final boolean FULL = Programs.areRequired() || Boolean.getBoolean("full");

    private Rounds() {}

    public static <T> T of(T quick, T full) {
        return FULL ? full : quick;
    }

    /** The same, unless the system property gives a number. */
    public static int of(String property, int quick, int full) {
        return Integer.getInteger(property, of(quick, full));
    }
}
