package dev.cinnabar.lua.internal.runtime;

import dev.cinnabar.lua.LuaString;
import dev.cinnabar.lua.LuaTable;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * How a {@link LuaTable} stores its entries. The members are protected to keep them out of the public API, and the
 * interpreter's other packages reach them through {@link Tables}.
 *
 * <p>Scripts come to depend on the order of {@code pairs} and on the length of a table with holes, so the layout obeys
 * the same rules as in the reference implementation: an array part that is more than half full, and a chained scatter
 * table in which a key that is not in its home node gives way, and free nodes are taken from the end.
 *
 * <p>Those rules take quadratic time in two cases, and there the table leaves them. If a chain gets too long, a {@link
 * KeyIndex} replaces all chains. If a large table is rebuilt again and again, it gets spare nodes.
 */
public abstract class Table {
    private static final int[] NO_LINKS = {};
    private static final int MAX_ARRAY_BITS = 26;
    /** Keys that collide only by chance do not come near this. */
    private static final int LONGEST_CHAIN = 32;
    /** Growth alone does not rebuild a table this often. */
    private static final int EXACT_REHASHES = 64;
    /** Up to this many entries, a rebuild is cheap however often it happens. */
    private static final int SMALL_TABLE = 64;

    protected @Nullable Object[] array;
    /** Node {@code n} has its key at {@code 2n} and its value at {@code 2n + 1}. A removed entry keeps its key. */
    protected @Nullable Object[] nodes = Values.NONE;
    /** For each node, one more than the next node of its chain, or 0 at the end. */
    protected int[] links = NO_LINKS;
    /** While there is one, all links are 0. */
    protected @Nullable KeyIndex keyIndex;

    private byte rehashes;
    protected int freeBelow;

    protected @Nullable LuaTable metatable;

    protected boolean readOnly;
    protected int censusMark;

    protected Table(@Nullable Object[] items) {
        array = items;
    }

    /** The position of a key, or -1. */
    protected final int positionOf(Object key) {
        int index = arrayIndex(key);
        if (index > 0 && index <= array.length) {
            return index;
        }
        int node = find(key);
        return node < 0 ? -1 : array.length + node + 1;
    }

    protected final @Nullable Object valueAt(int node) {
        return node < 0 ? null : nodes[2 * node + 1];
    }

    @SuppressWarnings("ReferenceEquality") // Constants are pooled, so identity usually settles it.
    protected final int findString(LuaString key) {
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

    protected final int findNumber(double key) {
        int node = links.length == 0 ? -1 : homeOfNumber(key);
        for (int steps = 0; node >= 0 && steps < LONGEST_CHAIN; steps++) {
            if (nodes[2 * node] instanceof Double other && other == key) {
                return node;
            }
            node = links[node] - 1;
        }
        return needsIndex(node) ? index().find(key) : -1;
    }

    protected final int find(Object key) {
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
    protected final void store(@Nullable Frame frame, int index, @Nullable Object value) {
        if (index > 0 && index <= array.length) {
            array[index - 1] = value;
        } else {
            store(frame, Values.integer(index), value);
        }
    }

    protected final void store(@Nullable Frame frame, Object key, @Nullable Object value) {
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

    private void rehash(@Nullable Frame frame, Object newKey) {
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

    private void resize(@Nullable Frame frame, int arraySize, int hashSize) {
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

    protected final int capacity() {
        return array.length + links.length;
    }

    protected final void growArray(Frame frame, int size) {
        if (size > array.length) {
            resize(frame, size, links.length);
        }
    }

    protected final void allocateNodes(int count) {
        keyIndex = null;
        freeBelow = count == 0 ? 0 : 1 << ceilLog2(count);
        nodes = count == 0 ? Values.NONE : new Object[2 * freeBelow];
        links = count == 0 ? NO_LINKS : new int[freeBelow];
    }
}
