package dev.cinnabar.json.internal.document;

import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A large object or array: its members in order, in {@link Run}s, none of them empty. It keeps count of the text and the heap of
 * everything in it. A change updates this branch's counts, and {@link JsonDocument} updates those of the branches
 * above.
 */
final class Branch {
    private static final int OBJECT_BYTES = 56;
    private static final byte[] NO_NAME = {};

    /** The version of the document that may change this branch. See {@link JsonDocument}. */
    @Nullable
    Object owner;

    boolean isObject;
    int size;
    long bytes;

    /** The length of the members' text, each with a comma. */
    private int membersLength;

    private Run[] runs;
    private int runCount;

    /** The position of each run's first member. A change outdates those after it, and they are counted again when needed. */
    private int[] firsts;

    private int validFirsts;

    /** Only for an object of more than one run. */
    private @Nullable NameIndex index;

    Branch(@Nullable Object owner, boolean isObject, int expectedRuns) {
        this(isObject, new Run[expectedRuns], new int[expectedRuns]);
        this.owner = owner;
        bytes = OBJECT_BYTES + tableBytes();
    }

    private Branch(boolean isObject, Run[] runs, int[] firsts) {
        this.isObject = isObject;
        this.runs = runs;
        this.firsts = firsts;
    }

    /** A copy that shares the runs and the index, until it changes them. */
    Branch copy(@Nullable Object newOwner) {
        Branch copy = new Branch(isObject, runs.clone(), firsts.clone());
        copy.owner = newOwner;
        copy.size = size;
        copy.bytes = bytes;
        copy.membersLength = membersLength;
        copy.runCount = runCount;
        copy.validFirsts = validFirsts;
        copy.index = index;
        return copy;
    }

    int length() {
        return Math.max(membersLength + 1, 2);
    }

    static int lengthOf(@Nullable Object large) {
        return large instanceof Branch branch ? branch.length() : large instanceof byte[] text ? text.length : 0;
    }

    static long bytesOf(@Nullable Object large) {
        return large instanceof Branch branch
                ? branch.bytes
                : large instanceof byte[] text ? Text.arrayBytes(text.length) : 0;
    }

    void count(int moreText, long moreBytes) {
        membersLength += moreText;
        bytes += moreBytes;
    }

    private long tableBytes() {
        return 2 * Text.arrayBytes(4L * runs.length);
    }

    /** The index of the run that holds a position. */
    private int locate(int position) {
        if (runCount == 1) {
            return 0;
        }
        int guess = position / Run.MAX_MEMBERS;
        // No run is over full, so the position is not in an earlier one.
        if (guess < validFirsts && position < firsts[guess] + runs[guess].size) {
            return guess;
        }
        while (validFirsts == 0 || firsts[validFirsts - 1] + runs[validFirsts - 1].size <= position) {
            firsts[validFirsts] = validFirsts == 0 ? 0 : firsts[validFirsts - 1] + runs[validFirsts - 1].size;
            validFirsts++;
        }
        int found = Arrays.binarySearch(firsts, guess, validFirsts, position);
        return found >= 0 ? found : -found - 2;
    }

    private int slotIn(int r, int position) {
        return r == 0 ? position : position - firsts[r];
    }

    /** Points {@code view} at a member. */
    JsonValue read(int position, JsonValue view) {
        int r = locate(position);
        Run run = runs[r];
        int slot = slotIn(r, position);
        view.nameText = run.text;
        view.nameFrom = run.start(slot);
        Object large = run.large(slot);
        if (large != null) {
            return view.pointAt(large);
        }
        view.text = run.text;
        view.from = isObject ? Text.skipString(run.text, view.nameFrom) + 1 : view.nameFrom;
        view.end = run.ends[slot] - 1;
        return view;
    }

    int find(Name name) {
        return index != null ? index.find(this, name) : runCount == 0 ? -1 : runs[0].find(name);
    }

    boolean hasNameAt(int position, Name name) {
        int r = locate(position);
        return name.isAt(runs[r].text, runs[r].start(slotIn(r, position)));
    }

    Name nameAt(int position) {
        int r = locate(position);
        int start = runs[r].start(slotIn(r, position));
        return new Name(runs[r].text, start, Text.skipString(runs[r].text, start) + 1);
    }

    int hashAt(int position) {
        int r = locate(position);
        int start = runs[r].start(slotIn(r, position));
        return Name.hash(runs[r].text, start, Text.skipString(runs[r].text, start) + 1);
    }

    /** The run at an index, or null after the last. */
    @Nullable
    Run run(int r) {
        return r < runCount ? runs[r] : null;
    }

    void writeTo(TextSink sink) {
        new TextCursor(this).write(sink, Integer.MAX_VALUE);
    }

    int nesting() {
        int deepest = 0;
        for (int r = 0; r < runCount; r++) {
            Run run = runs[r];
            deepest = Math.max(deepest, Text.nesting(run.text, 0, run.used()));
            for (int slot = 0; slot < run.size; slot++) {
                if (run.large(slot) instanceof Branch branch) {
                    deepest = Math.max(deepest, branch.nesting());
                }
            }
        }
        return deepest + 1;
    }

    /** Adds a run at the end. An object's index is then made with {@link #buildIndex}. */
    void append(Run run) {
        insertRun(runCount, run);
        size += run.size;
        countLarge(run, 0, run.size, 1);
        membersLength += run.used();
    }

    /** Indexes an object of more than one run afresh, and says whether the names that it indexed all differ. */
    boolean buildIndex() {
        bytes -= index == null ? 0 : index.bytes();
        index = null;
        boolean distinct = true;
        if (runCount > 1) {
            NameIndex built = NameIndex.withRoomFor(size, owner);
            for (int position = 0; position < size; position++) {
                distinct &= built.add(this, position, hashAt(position));
            }
            index = built;
            bytes += built.bytes();
        }
        return distinct;
    }

    /** Swaps a member that is a branch for its copy. */
    void relink(int position, Branch copy) {
        int r = locate(position);
        own(r).setLarge(slotIn(r, position), copy);
    }

    /** Replaces some of a member's text. The offsets are those in its run. */
    void splice(int position, int from, int to, byte[] text, int textFrom, int length) {
        int r = locate(position);
        Run run = own(r);
        int capacity = run.text.length;
        run.resize(slotIn(r, position), from, to, length);
        System.arraycopy(text, textFrom, run.text, from, length);
        count(length - (to - from), Text.arrayBytes(run.text.length) - Text.arrayBytes(capacity));
    }

    /** Replaces a member's value, and its name too if one is given. */
    void set(int position, @Nullable Name name, JsonValue value) {
        int r = locate(position);
        Run run = own(r);
        int slot = slotIn(r, position);
        int from = run.start(slot);
        if (isObject) {
            int nameEnd = Text.skipString(run.text, from) + 1;
            if (name != null) {
                splice(position, from, nameEnd, name.text, 0, name.text.length);
            }
            from = name == null ? nameEnd : from + name.text.length;
        }
        Object large = value.large();
        splice(position, from, run.ends[slot] - 1, value.text, value.from, large == null ? value.length() : 0);
        if (large != null || run.large != null) {
            countLarge(run, slot, 1, -1);
            bytes -= run.bytes();
            run.setLarge(slot, large);
            bytes += run.bytes();
            countLarge(run, slot, 1, 1);
        }
    }

    /** Adds a member. An object's must have a new name and go at the end. */
    void insert(int position, @Nullable Name name, JsonValue value) {
        assert isObject == (name != null) && (!isObject || (position == size && find(name) < 0));
        int r;
        int slot;
        if (position == size) {
            if (runCount == 0 || runs[runCount - 1].size == Run.MAX_MEMBERS) {
                // A full run tells how much room the next will need.
                int room = runCount == 0 ? 0 : Math.min(runs[runCount - 1].used(), 1024);
                insertRun(runCount, new Run(owner, new byte[room], new int[room == 0 ? 0 : Run.MAX_MEMBERS], 0, null));
            }
            r = runCount - 1;
            slot = runs[r].size;
        } else {
            if (runs[locate(position)].size == Run.MAX_MEMBERS) {
                split(locate(position));
            }
            r = locate(position);
            slot = slotIn(r, position);
        }
        Run run = own(r);
        byte[] nameText = name == null ? NO_NAME : name.text;
        Object large = value.large();
        int valueLength = large == null ? value.length() : 0;
        long before = run.bytes();
        int at = run.open(slot, nameText.length + valueLength + 1);
        System.arraycopy(nameText, 0, run.text, at, nameText.length);
        System.arraycopy(value.text, value.from, run.text, at + nameText.length, valueLength);
        run.setLarge(slot, large);
        count(nameText.length + value.length() + 1, run.bytes() - before + bytesOf(large));
        size++;
        validFirsts = Math.min(validFirsts, r + 1);
        if (name != null && index != null && index.suits(size)) {
            ownIndex().add(this, position, name.hash());
        } else if (name != null) {
            buildIndex();
        }
    }

    private void split(int r) {
        int half = Run.MAX_MEMBERS / 2;
        Run left = own(r);
        Run right = left.copy(owner);
        bytes -= left.bytes();
        left.remove(half, half);
        right.remove(0, half);
        bytes += left.bytes();
        insertRun(r + 1, right);
    }

    /** Removes an object's member. The last takes its place, as in RedisJSON. */
    void removeMember(int position) {
        int last = size - 1;
        if (index != null) {
            ownIndex().remove(this, position);
        }
        if (position != last) {
            if (index != null) {
                index.move(this, last, position);
            }
            set(position, nameAt(last), read(last, new JsonValue()).detach());
        }
        remove(last, 1);
        if (index != null && !index.suits(size)) {
            buildIndex();
        }
    }

    void remove(int position, int count) {
        if (count == 0) {
            return;
        }
        int first = locate(position);
        int slot = slotIn(first, position);
        size -= count;
        int kept = first;
        int r = first;
        for (; count > 0; r++, slot = 0) {
            Run run = runs[r];
            int removed = Math.min(count, run.size - slot);
            countLarge(run, slot, removed, -1);
            count(run.start(slot) - run.start(slot + removed), -run.bytes());
            if (removed < run.size) {
                run = own(r);
                run.remove(slot, removed);
                bytes += run.bytes();
                runs[kept++] = run;
            }
            count -= removed;
        }
        if (kept < r) {
            System.arraycopy(runs, r, runs, kept, runCount - r);
            Arrays.fill(runs, runCount - (r - kept), runCount, null);
            runCount -= r - kept;
            if (runCount < runs.length / 4) {
                resizeTable(2 * runCount);
            }
        }
        validFirsts = Math.min(validFirsts, first);
    }

    private void countLarge(Run run, int slot, int count, int sign) {
        for (int i = slot; run.large != null && i < slot + count; i++) {
            count(sign * lengthOf(run.large[i]), sign * bytesOf(run.large[i]));
        }
    }

    private void insertRun(int r, Run run) {
        if (runCount == runs.length) {
            resizeTable(runCount + runCount / 2 + 2);
        }
        System.arraycopy(runs, r, runs, r + 1, runCount++ - r);
        runs[r] = run;
        validFirsts = Math.min(validFirsts, r);
        bytes += run.bytes();
    }

    private void resizeTable(int capacity) {
        bytes -= tableBytes();
        runs = Arrays.copyOf(runs, capacity);
        firsts = Arrays.copyOf(firsts, capacity);
        bytes += tableBytes();
    }

    @SuppressWarnings("ReferenceEquality")
    private Run own(int r) {
        assert owner != null : "a shared branch must be copied before it changes";
        if (runs[r].owner != owner) {
            runs[r] = runs[r].copy(owner);
        }
        return runs[r];
    }

    @SuppressWarnings("ReferenceEquality")
    private NameIndex ownIndex() {
        if (Objects.requireNonNull(index).owner != owner) {
            index = index.copy(owner);
        }
        return index;
    }

    /** Adds up what {@link #bytes} keeps count of, for tests. */
    long recount() {
        long total = OBJECT_BYTES + tableBytes() + (index == null ? 0 : index.bytes());
        for (int r = 0; r < runCount; r++) {
            total += runs[r].bytes();
            for (int slot = 0; slot < runs[r].size; slot++) {
                total += runs[r].large(slot) instanceof Branch branch ? branch.recount() : bytesOf(runs[r].large(slot));
            }
        }
        return total;
    }
}
