package dev.cinnabar.lua;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A Lua table. The public methods are the host's: they ignore metatables, the read-only flag and the memory limit.
 *
 * <p>Scripts come to depend on the order of {@code pairs} and on the length of a table with holes, so the layout obeys
 * the same rules as in the reference implementation: an array part that is more than half full, and a chained scatter
 * table in which a key that is not in its home node gives way, and free nodes are taken from the end.
 *
 * <p>Those rules take quadratic time in two cases, and there the table leaves them. If a chain gets too long, a {@link
 * KeyIndex} replaces all chains. If a large table is rebuilt again and again, it gets spare nodes.
 */
public final class LuaTable {
    private static final int[] NO_LINKS = {};
    private static final int MAX_ARRAY_BITS = 26;
    /** Up to this size {@link #length} always searches, so that it picks the same border as Valkey among several. */
    private static final int EXACT_BORDER_SIZE = 64;
    /** Keys that collide only by chance do not come near this. */
    private static final int LONGEST_CHAIN = 32;
    /** Growth alone does not rebuild a table this often. */
    private static final int EXACT_REHASHES = 64;
    /** Up to this many entries, a rebuild is cheap however often it happens. */
    private static final int SMALL_TABLE = 64;

    @Nullable
    Object[] array;
    /** Node {@code n} has its key at {@code 2n} and its value at {@code 2n + 1}. A removed entry keeps its key. */
    @Nullable
    Object[] nodes = LuaValues.NONE;
    /** For each node, one more than the next node of its chain, or 0 at the end. */
    int[] links = NO_LINKS;
    /** While there is one, all links are 0. */
    @Nullable
    KeyIndex keyIndex;

    private byte rehashes;
    private int freeBelow;
    private int lengthHint;

    @Nullable
    LuaTable metatable;

    boolean readOnly;
    int censusMark;

    /** An empty table. */
    public LuaTable() {
        array = LuaValues.NONE;
    }

    /** An empty table with room for the keys 1 to {@code arraySize}, and for {@code hashSize} others. */
    public LuaTable(int arraySize, int hashSize) {
        array = arraySize == 0 ? LuaValues.NONE : new Object[arraySize];
        if (hashSize > 0) {
            allocateNodes(hashSize);
        }
    }

    private LuaTable(@Nullable Object[] items) {
        array = items;
    }

    /** A list that takes over {@code items}, which must have been made as {@code new Object[n]}. */
    public static LuaTable wrap(@Nullable Object[] items) {
        return new LuaTable(items);
    }

    /** A table with one field. */
    public static LuaTable of(LuaString key, Object value) {
        LuaTable table = new LuaTable();
        table.nodes = new Object[] {key, value};
        table.links = new int[1];
        table.freeBelow = 1;
        return table;
    }

    /** The value at an integer key, or null. */
    public @Nullable Object get(int index) {
        @Nullable Object[] items = array;
        return index > 0 && index <= items.length ? items[index - 1] : valueAt(findNumber(index));
    }

    /** The value at a string key, or null. */
    public @Nullable Object get(LuaString key) {
        return valueAt(findString(key));
    }

    /** The value at any key, or null. */
    public @Nullable Object get(@Nullable Object key) {
        if (key instanceof Double number) {
            return getNumber(number);
        }
        return key == null ? null : valueAt(find(key));
    }

    @Nullable
    Object getNumber(double key) {
        int index = (int) key;
        return index == key ? get(index) : valueAt(findNumber(key));
    }

    /** Sets or, with null, removes the value at an integer key. */
    public void put(int index, @Nullable Object value) {
        store(null, index, value);
    }

    /** Sets or, with null, removes the value at a key, which must be a Lua value other than NaN. */
    public void put(Object key, @Nullable Object value) {
        store(null, key, value);
    }

    /** Sets or removes a field. In code that runs often, keep the name as a {@link LuaString} instead. */
    public void putField(String name, @Nullable Object value) {
        store(null, LuaString.of(name), value);
    }

    /** False only if the table is a plain list, in which there is no need to look for fields. */
    public boolean hasHashPart() {
        return nodes.length > 0;
    }

    /** The metatable, or null. */
    public @Nullable LuaTable metatable() {
        return metatable;
    }

    /** Sets or removes the metatable. */
    public void setMetatable(@Nullable LuaTable metatable) {
        this.metatable = metatable;
    }

    /** Whether scripts are kept from changing this table: by assignment, rawset, setmetatable or the table library. */
    public void setReadOnly(boolean readOnly) {
        this.readOnly = readOnly;
    }

    /** Makes this table read-only, with all writable tables that its values and metatables lead to. */
    public void freeze() {
        ArrayDeque<LuaTable> pending = new ArrayDeque<>(List.of(this));
        readOnly = true;
        while (!pending.isEmpty()) {
            LuaTable table = pending.pop();
            freezeLater(table.metatable, pending);
            for (int at = table.nextPosition(0); at > 0; at = table.nextPosition(at)) {
                freezeLater(table.valueAtPosition(at), pending);
            }
        }
    }

    private static void freezeLater(@Nullable Object value, ArrayDeque<LuaTable> pending) {
        if (value instanceof LuaTable table && !table.readOnly) {
            table.readOnly = true;
            pending.push(table);
        }
    }

    /** The result of {@code #table}. */
    public int length() {
        @Nullable Object[] items = array;
        int size = items.length;
        if (size > 0 && items[size - 1] == null) {
            if (size > EXACT_BORDER_SIZE) {
                for (int guess = Math.max(1, lengthHint - 1); guess <= lengthHint + 1 && guess < size; guess++) {
                    if (items[guess] == null && items[guess - 1] != null) {
                        lengthHint = guess;
                        return guess;
                    }
                }
            }
            lengthHint = borderBetween(0, size);
            return lengthHint;
        }
        if (links.length == 0) {
            return size;
        }
        int present = size;
        int absent = size + 1;
        while (get(absent) != null) {
            if (absent > Integer.MAX_VALUE / 2) {
                int count = 0;
                while (get(count + 1) != null) {
                    count++;
                }
                return count;
            }
            present = absent;
            absent *= 2;
        }
        return borderBetween(present, absent);
    }

    private int borderBetween(int present, int absent) {
        while (absent - present > 1) {
            int middle = (present + absent) >>> 1;
            if (get(middle) == null) {
                absent = middle;
            } else {
                present = middle;
            }
        }
        return present;
    }

    /** Steps through the entries in the order of {@code pairs}: start with 0, and stop when 0 comes back. */
    public int nextPosition(int position) {
        int size = array.length;
        for (; position < size; position++) {
            if (array[position] != null) {
                return position + 1;
            }
        }
        for (int node = position - size; node < links.length; node++) {
            if (nodes[2 * node + 1] != null) {
                return size + node + 1;
            }
        }
        return 0;
    }

    /** The key of the entry that {@link #nextPosition} found. */
    public Object keyAtPosition(int position) {
        return position <= array.length ? LuaValues.integer(position) : nodes[2 * (position - array.length) - 2];
    }

    /** The value of the entry that {@link #nextPosition} found. */
    public Object valueAtPosition(int position) {
        return position <= array.length ? array[position - 1] : nodes[2 * (position - array.length) - 1];
    }

    /** The position of a key, or -1. */
    int positionOf(Object key) {
        int index = arrayIndex(key);
        if (index > 0 && index <= array.length) {
            return index;
        }
        int node = find(key);
        return node < 0 ? -1 : array.length + node + 1;
    }

    private @Nullable Object valueAt(int node) {
        return node < 0 ? null : nodes[2 * node + 1];
    }

    @SuppressWarnings("ReferenceEquality") // Constants are pooled, so identity usually settles it.
    int findString(LuaString key) {
        if (links.length == 0) {
            return -1;
        }
        int hash = key.hashCode();
        int node = hash & (links.length - 1);
        int steps = 0;
        do {
            Object found = nodes[2 * node];
            if (found == key || (found instanceof LuaString other && other.hashCode() == hash && other.equals(key))) {
                return node;
            }
            node = links[node] - 1;
        } while (node >= 0 && ++steps < LONGEST_CHAIN);
        return needsIndex(node) ? index().find(key) : -1;
    }

    private int findNumber(double key) {
        int node = links.length == 0 ? -1 : homeOfNumber(key);
        for (int steps = 0; node >= 0 && steps < LONGEST_CHAIN; steps++) {
            if (nodes[2 * node] instanceof Double other && other == key) {
                return node;
            }
            node = links[node] - 1;
        }
        return needsIndex(node) ? index().find(key) : -1;
    }

    private int find(Object key) {
        if (key instanceof LuaString string) {
            return findString(string);
        }
        if (key instanceof Double number) {
            return findNumber(number);
        }
        int node = links.length == 0 ? -1 : home(key);
        for (int steps = 0; node >= 0 && steps < LONGEST_CHAIN; steps++) {
            if (key.equals(nodes[2 * node])) {
                return node;
            }
            node = links[node] - 1;
        }
        return needsIndex(node) ? index().find(key) : -1;
    }

    /** Whether a key can still be present although a walk along its chain stopped at {@code node}, or -1, without it. */
    private boolean needsIndex(int node) {
        return node >= 0 || keyIndex != null;
    }

    /** Making the index moves no entry, so a traversal may be under way. */
    private KeyIndex index() {
        if (keyIndex == null) {
            keyIndex = new KeyIndex();
            Arrays.fill(links, 0);
            for (int node = 0; node < links.length; node++) {
                if (nodes[2 * node] != null) {
                    keyIndex.add(nodes[2 * node], node);
                }
            }
        }
        return keyIndex;
    }

    private int homeOfNumber(double key) {
        long bits = Double.doubleToRawLongBits(key);
        return key == 0 ? 0 : (int) (((bits + (bits >>> 32)) & 0xffffffffL) % ((links.length - 1) | 1));
    }

    private int home(Object key) {
        if (key instanceof Double number) {
            return homeOfNumber(number);
        }
        int hash = key instanceof LuaString string
                ? string.hashCode()
                : key instanceof Boolean flag ? (flag ? 1 : 0) : key.hashCode();
        return hash & (links.length - 1);
    }

    /** Stores a value; growth is charged to the frame's script, if there is one. */
    void store(@Nullable LuaFrame frame, int index, @Nullable Object value) {
        if (index > 0 && index <= array.length) {
            array[index - 1] = value;
        } else {
            store(frame, LuaValues.integer(index), value);
        }
    }

    void store(@Nullable LuaFrame frame, Object key, @Nullable Object value) {
        int index = arrayIndex(key);
        if (index > 0 && index <= array.length) {
            array[index - 1] = value;
            return;
        }
        int node = find(key);
        if (node >= 0) {
            nodes[2 * node + 1] = value;
        } else if (!insert(key, value)) {
            rehash(frame, key);
            store(frame, key, value);
        }
    }

    private boolean insert(Object key, @Nullable Object value) {
        if (links.length == 0) {
            return false;
        }
        int node = home(key);
        if (nodes[2 * node + 1] != null || keyIndex != null) {
            do {
                if (freeBelow == 0) {
                    return false;
                }
            } while (nodes[2 * --freeBelow] != null);
            node = keyIndex == null ? link(node, freeBelow) : freeBelow;
            if (keyIndex != null) {
                keyIndex.add(key, node);
            }
        }
        nodes[2 * node] = key;
        nodes[2 * node + 1] = value;
        return true;
    }

    /** Returns the node for a new key whose home is taken: a free one, or the home if its key can move to the free one. */
    private int link(int home, int free) {
        int previous = home(nodes[2 * home]);
        if (previous == home) {
            links[free] = links[home];
            links[home] = free + 1;
            return free;
        }
        for (int steps = 0; links[previous] != home + 1; steps++) {
            if (steps == LONGEST_CHAIN) {
                index();
                return free;
            }
            previous = links[previous] - 1;
        }
        links[previous] = free + 1;
        links[free] = links[home];
        links[home] = 0;
        System.arraycopy(nodes, 2 * home, nodes, 2 * free, 2);
        return home;
    }

    /** The key as an integer, or 0 if it is none. */
    private static int arrayIndex(@Nullable Object key) {
        return key instanceof Double number && number.intValue() == number ? number.intValue() : 0;
    }

    private static int ceilLog2(int value) {
        return 32 - Integer.numberOfLeadingZeros(value - 1);
    }

    private void rehash(@Nullable LuaFrame frame, Object newKey) {
        int total = 1;
        int candidates = arrayIndex(newKey) > 0 ? 1 : 0;
        for (Object item : array) {
            if (item != null) {
                total++;
                candidates++;
            }
        }
        for (int at = 0; at < nodes.length; at += 2) {
            if (nodes[at + 1] != null) {
                total++;
                candidates += arrayIndex(nodes[at]) > 0 ? 1 : 0;
            }
        }
        if (links.length == 0
                && total == array.length + 1
                && arrayIndex(newKey) == total
                && total <= 1 << MAX_ARRAY_BITS) {
            // A full list gets its next item.
            resize(frame, 1 << ceilLog2(total), 0);
            return;
        }
        int arraySize = 0;
        int inArray = 0;
        if (candidates > 0) {
            // perBits[b] counts the integer keys in (2^(b-1), 2^b].
            int[] perBits = new int[Math.min(ceilLog2(candidates) + 1, MAX_ARRAY_BITS) + 1];
            countKey(perBits, arrayIndex(newKey));
            for (int i = 0; i < array.length; i++) {
                if (array[i] != null) {
                    countKey(perBits, i + 1);
                }
            }
            for (int at = 0; at < nodes.length; at += 2) {
                if (nodes[at + 1] != null) {
                    countKey(perBits, arrayIndex(nodes[at]));
                }
            }
            int upToHere = 0;
            for (int bits = 0; bits < perBits.length; bits++) {
                upToHere += perBits[bits];
                if (perBits[bits] > 0 && upToHere > (1 << bits) / 2) {
                    arraySize = 1 << bits;
                    inArray = upToHere;
                }
            }
        }
        resize(frame, arraySize, total - inArray + spareNodes(total));
    }

    /** Without spare nodes, a full table in which keys come and go is rebuilt for every new key. */
    private int spareNodes(int entries) {
        if (entries <= SMALL_TABLE) {
            return 0;
        }
        if (rehashes < EXACT_REHASHES) {
            rehashes++;
            return 0;
        }
        return entries / 8;
    }

    private static void countKey(int[] perBits, int index) {
        if (index > 0 && ceilLog2(index) < perBits.length) {
            perBits[ceilLog2(index)]++;
        }
    }

    private void resize(@Nullable LuaFrame frame, int arraySize, int hashSize) {
        if (frame != null) {
            frame.allocate(Memory.SLOT * (Math.max(0, arraySize - array.length) + 3L * hashSize));
        }
        @Nullable Object[] oldArray = array;
        @Nullable Object[] oldNodes = nodes;
        if (arraySize != oldArray.length) {
            array = Arrays.copyOf(oldArray, arraySize);
        }
        allocateNodes(hashSize);
        for (int i = arraySize; i < oldArray.length; i++) {
            if (oldArray[i] != null) {
                store(null, i + 1, oldArray[i]);
            }
        }
        for (int at = oldNodes.length - 2; at >= 0; at -= 2) {
            if (oldNodes[at + 1] != null) {
                store(null, oldNodes[at], oldNodes[at + 1]);
            }
        }
    }

    int capacity() {
        return array.length + links.length;
    }

    void growArray(LuaFrame frame, int size) {
        if (size > array.length) {
            resize(frame, size, links.length);
        }
    }

    private void allocateNodes(int count) {
        keyIndex = null;
        freeBelow = count == 0 ? 0 : 1 << ceilLog2(count);
        nodes = count == 0 ? LuaValues.NONE : new Object[2 * freeBelow];
        links = count == 0 ? NO_LINKS : new int[freeBelow];
    }
}
