package dev.cinnabar.server.internal.base.bytes;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Small sets kept as arrays, for hooks that a hot path runs and that are seldom turned on or off. */
public final class Hooks {
    private Hooks() {}

    /** Returns {@code members} with {@code member} in it or not. The given array is never changed. */
    public static <T> T[] with(T[] members, T member, boolean present) {
        if (Arrays.asList(members).contains(member) == present) {
            return members;
        }
        List<T> changed = new ArrayList<>(Arrays.asList(members));
        if (present) {
            changed.add(member);
        } else {
            changed.remove(member);
        }
        return changed.toArray(Arrays.copyOf(members, 0));
    }
}
