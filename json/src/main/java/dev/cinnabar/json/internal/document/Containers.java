package dev.cinnabar.json.internal.document;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The objects and arrays that a {@link JsonParser} is inside. Their text gathers in the parser's buffer, each member followed by a
 * comma. One that ends short stays there. A long one is cut out, a run at a time, into a {@link Branch}.
 */
final class Containers {
    private static final class Level {
        int closer;

        /** Where the opening bracket is. */
        int from;

        /** The members that are still in the buffer: where each ends, counted from after the bracket. */
        int[] ends = new int[16];

        @Nullable
        Object[] large = new Object[ends.length];

        int size;
        boolean hasLarge;

        @Nullable
        Branch branch;

        /** A few bits of each name. Names are compared only when their bits were seen before. */
        long nameBits;

        boolean repeatsName;
    }

    private final Buffer out;
    private final List<Level> levels = new ArrayList<>(List.of(new Level()));
    private Level top = levels.get(0);
    private int maxInline;
    private int depth;
    private long cutLength;

    /** The owner of this parse's branches, so that a document made of them need not copy them before its first change. */
    private @Nullable Object owner;

    Containers(Buffer out) {
        this.out = out;
    }

    /** Sets the longest text that stays in the buffer. */
    void keepUpTo(int length) {
        maxInline = length;
    }

    int depth() {
        return depth;
    }

    int closer() {
        return top.closer;
    }

    /** Lets go of whatever a failed parse had built. */
    void clear() {
        while (depth > 0) {
            pop();
        }
        owner = null;
        cutLength = 0;
    }

    private void pop() {
        if (top.hasLarge) {
            Arrays.fill(top.large, 0, top.size, null);
        }
        top.branch = null;
        top = levels.get(--depth);
    }

    void open(int bracket) {
        if (++depth == levels.size()) {
            levels.add(new Level());
        }
        Level level = levels.get(depth);
        top = level;
        level.closer = bracket + 2;
        level.from = out.length;
        level.size = 0;
        level.hasLarge = false;
        level.nameBits = 0;
        level.repeatsName = false;
        out.array[out.length++] = (byte) bracket;
    }

    /** Looks for the name at the end of the buffer among those before it. A branch's index finds any repeats that this misses. */
    void noteName(int from) {
        Level level = top;
        byte[] text = out.array;
        int to = out.length;
        int mixed = ((to - from) << 24 ^ text[from + 1] << 16 ^ text[Math.max(from, to - 3)] << 8 ^ text[to - 2])
                * 0x9e3779b1;
        long bits = 1L << (mixed >>> 26) | 1L << (mixed >>> 20);
        if ((level.nameBits & bits) == bits && level.branch == null) {
            for (int i = 0, start = level.from + 1; i < level.size; start = level.from + 1 + level.ends[i++]) {
                level.repeatsName |= text[start + to - from - 2] == text[to - 2]
                        && Arrays.equals(text, from, to, text, start, start + to - from);
            }
        }
        level.nameBits |= bits;
    }

    /** Takes the string at the end of the buffer out of it, if it is long. */
    byte @Nullable [] cutIfLong(int from) {
        if (out.length - from <= maxInline) {
            return null;
        }
        byte[] text = Arrays.copyOfRange(out.array, from, out.length);
        out.length = from;
        countCut(text.length);
        return text;
    }

    /**
     * Counts text that leaves the buffer against the length limit. The input's own length is no bound, since a number's
     * canonical form can be longer.
     */
    private void countCut(int length) {
        cutLength += length;
        if (cutLength > JsonDocument.MAX_LENGTH) {
            throw JsonDocument.TOO_LONG;
        }
    }

    /** Ends a member whose value is in the buffer, or else is {@code large}. */
    void endMember(@Nullable Object large) {
        Level level = top;
        out.array[out.length++] = ',';
        if (level.size == level.ends.length) {
            level.ends = Arrays.copyOf(level.ends, 2 * level.size);
            level.large = Arrays.copyOf(level.large, 2 * level.size);
        }
        if (large != null) {
            level.large[level.size] = large;
            level.hasLarge = true;
        }
        level.ends[level.size++] = out.length - level.from - 1;
        if (level.size >= Run.MAX_MEMBERS && isLong(level)) {
            cutRuns(level, level.size - level.size % Run.MAX_MEMBERS);
        }
    }

    private boolean isLong(Level level) {
        return out.length - level.from > maxInline || level.hasLarge || level.branch != null;
    }

    /** Moves the first {@code count} members from the buffer to the level's branch. */
    private Branch cutRuns(Level level, int count) {
        if (level.branch == null) {
            owner = owner == null ? new Object() : owner;
            level.branch = new Branch(owner, level.closer == '}', (count + Run.MAX_MEMBERS - 1) / Run.MAX_MEMBERS);
        }
        int base = level.from + 1;
        int cut = 0;
        for (int first = 0; first < count; first += Run.MAX_MEMBERS) {
            int size = Math.min(Run.MAX_MEMBERS, count - first);
            int[] ends = new int[size];
            for (int i = 0; i < size; i++) {
                ends[i] = level.ends[first + i] - cut;
            }
            Run run = new Run(
                    owner, Arrays.copyOfRange(out.array, base + cut, base + cut + ends[size - 1]), ends, size, null);
            for (int i = 0; level.hasLarge && i < size; i++) {
                run.setLarge(i, level.large[first + i]);
            }
            level.branch.append(run);
            cut += ends[size - 1];
        }
        out.length -= cut;
        countCut(cut);
        System.arraycopy(out.array, base + cut, out.array, base, out.length - base);
        level.size -= count;
        for (int i = 0; i < level.size; i++) {
            level.ends[i] = level.ends[count + i] - cut;
        }
        if (level.hasLarge) {
            System.arraycopy(level.large, count, level.large, 0, level.size);
            Arrays.fill(level.large, level.size, level.size + count, null);
        }
        return level.branch;
    }

    /** Ends the innermost container. Returns it if it is large, and otherwise leaves its text in the buffer. */
    @Nullable
    Branch close(@Nullable FloatType floats) {
        Level level = top;
        boolean rounds = floats != null && level.closer == ']';
        if (!isLong(level) && !level.repeatsName && !rounds) {
            out.array[out.length - 1] = (byte) level.closer;
            pop();
            return null;
        }
        Branch branch = cutRuns(level, level.size);
        out.length = level.from;
        if (branch.isObject && (!branch.buildIndex() || level.repeatsName)) {
            branch = withoutRepeats(branch);
        } else if (rounds) {
            branch = rounded(branch, Objects.requireNonNull(floats));
        }
        pop();
        if (branch.length() > JsonDocument.MAX_LENGTH) {
            throw JsonDocument.TOO_LONG;
        }
        if (branch.length() > maxInline) {
            return branch;
        }
        branch.writeTo(out::add);
        return null;
    }

    /** A repeated name keeps its first place and its last value. */
    private static Branch withoutRepeats(Branch object) {
        Branch result = new Branch(object.owner, true, 1);
        for (int i = 0; i < object.size; i++) {
            Name name = object.nameAt(i);
            JsonValue value = object.read(i, new JsonValue());
            int earlier = result.find(name);
            if (earlier < 0) {
                result.insert(result.size, name, value);
            } else {
                result.set(earlier, null, value);
            }
        }
        return result;
    }

    private static Branch rounded(Branch array, FloatType floats) {
        for (int i = 0; i < array.size; i++) {
            if (!array.read(i, new JsonValue()).isNumber()) {
                return array;
            }
        }
        Branch result = new Branch(array.owner, false, 1);
        for (int i = 0; i < array.size; i++) {
            result.insert(
                    i,
                    null,
                    Numbers.of(floats.shorten(array.read(i, new JsonValue()).doubleValue())));
        }
        return result;
    }
}
