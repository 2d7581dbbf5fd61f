package dev.cinnabar.server.internal.storage.value;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.storage.store.Table;
import dev.cinnabar.server.internal.storage.value.ScoreNode.Branch;
import dev.cinnabar.server.internal.storage.value.ScoreNode.Leaf;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * The order of a large sorted set: a B+ tree that counts the members below each child, so that ranks take logarithmic
 * time. It holds sort keys and 32-bit references to a table's entries, and reads a member's bytes only to break a tie.
 * Each seek remembers its path, and the changes act on the place that was sought last.
 */
final class ScoreTree {
    private static final int MAX_HEIGHT = 12;
    private static final int FEW_TIES = 8;
    private static final int LEAF_BYTES = 840;
    private static final int BRANCH_BYTES = 1380;

    private final Table table;
    private final int[] path = new int[MAX_HEIGHT];
    private ScoreNode root = new Leaf();
    private int height;
    private long bytes = LEAF_BYTES;

    @SuppressWarnings("UnusedVariable") // Keeps the JIT from dropping loads that only warm the cache.
    private long prefetched;

    ScoreTree(Table table) {
        this.table = table;
    }

    long bytes() {
        return bytes;
    }

    /** Makes an empty tree hold leaves that are in order. */
    void fill(List<Leaf> leaves) {
        for (int i = 1; i < leaves.size(); i++) {
            link(leaves.get(i - 1), leaves.get(i));
            bytes += LEAF_BYTES;
        }
        List<? extends ScoreNode> level = leaves;
        while (level.size() > 1) {
            List<Branch> parents = new ArrayList<>();
            for (int i = 0; i < level.size(); i++) {
                if (i % ScoreNode.CAPACITY == 0) {
                    parents.add(new Branch());
                    bytes += BRANCH_BYTES;
                }
                Branch parent = parents.get(parents.size() - 1);
                parent.adopt(parent.size++, level.get(i));
            }
            level = parents;
            height++;
        }
        root = level.isEmpty() ? root : level.get(0);
    }

    /**
     * Loads the leaves of sort keys into the CPU's cache, a level at a time so that the misses overlap. The keys from
     * {@code firstNew} on are to be inserted, which also reads a member that ties with them.
     */
    void prefetch(long[] keys, int firstNew) {
        ScoreNode[] nodes = new ScoreNode[keys.length];
        Arrays.fill(nodes, root);
        for (int level = height; level > 0; level--) {
            for (int i = 0; i < keys.length; i++) {
                Branch branch = (Branch) nodes[i];
                nodes[i] = branch.children[Math.max(0, Math.min(branch.size, branch.countWellBelow(keys[i] + 2)) - 1)];
            }
        }
        long loaded = 0;
        for (ScoreNode leaf : nodes) {
            loaded += leaf.size;
        }
        for (ScoreNode leaf : nodes) {
            loaded += leaf.touch();
        }
        int ties = 0;
        for (int i = firstNew; i < keys.length; i++) {
            long key = keys[i];
            int index = Math.min(nodes[i].countWellBelow(key), ScoreNode.CAPACITY - 1);
            keys[ties] = entry(nodes[i], index);
            ties += nodes[i].keys[index] == key && index < nodes[i].size ? 1 : 0;
        }
        table.prefetchEntries(keys, ties);
        prefetched = loaded;
    }

    /** Seeks the place after all members up to and including this one, which need not be in the tree. */
    void seekAfter(long key, Bytes member, long entry) {
        ScoreNode node = root;
        int level = 0;
        while (node instanceof Branch branch) {
            int child = Math.max(0, countUpTo(node, key, member, (int) entry) - 1);
            path[level++] = child;
            node = branch.children[child];
        }
        path[level] = countUpTo(node, key, member, (int) entry);
    }

    /** Seeks a member that is in the tree. */
    void seek(long key, Bytes member, long entry) {
        seekAfter(key, member, entry);
        path[height]--;
    }

    /** Seeks a member by its rank, and returns its leaf; {@link #indexInLeaf} has its place there. */
    Leaf seekRank(int rank) {
        ScoreNode node = root;
        int level = 0;
        // Counting from the nearer end makes the top of a leaderboard as quick as its bottom.
        boolean fromTop = rank > table.size() / 2;
        int rest = fromTop ? table.size() - 1 - rank : rank;
        while (node instanceof Branch branch) {
            int child = fromTop ? branch.size - 1 : 0;
            while (rest >= branch.counts[child]) {
                rest -= branch.counts[child];
                child += fromTop ? -1 : 1;
            }
            path[level++] = child;
            node = branch.children[child];
        }
        path[level] = fromTop ? node.size - 1 - rest : rest;
        return (Leaf) node;
    }

    int indexInLeaf() {
        return path[height];
    }

    /** The rank of the place sought. */
    int rank() {
        ScoreNode node = root;
        int level = 0;
        int rank = 0;
        while (node instanceof Branch branch) {
            rank += branch.countBefore(path[level]);
            node = branch.children[path[level++]];
        }
        return rank + path[level];
    }

    /** The number of members whose sort key is less than {@code key}. */
    int countBelow(long key) {
        return countWhile(node -> {
            int count = node.countWellBelow(key);
            while (count < node.size && node.keys[count] < key) {
                count++;
            }
            return count;
        });
    }

    /** The number of members before {@code bound}, or up to it, in a set whose scores are all equal. */
    int countBelow(Bytes bound, boolean inclusive) {
        return countWhile(node -> {
            int low = 0;
            for (int high = node.size; low < high; ) {
                int middle = (low + high) >>> 1;
                int order = table.compareKey(bound, entry(node, middle));
                if (order > 0 || (order == 0 && inclusive)) {
                    low = middle + 1;
                } else {
                    high = middle;
                }
            }
            return low;
        });
    }

    static long entry(ScoreNode node, int index) {
        return Integer.toUnsignedLong(node.entries[index]);
    }

    /** Inserts at the place found by {@link #seekAfter}. */
    void insert(long key, long entry) {
        ScoreNode sibling = insert(root, 0, key, (int) entry);
        if (sibling != null) {
            Branch top = new Branch();
            bytes += BRANCH_BYTES;
            top.size = 2;
            top.adopt(0, root);
            top.adopt(1, sibling);
            root = top;
            height++;
        }
    }

    /** Removes the member sought. */
    void remove() {
        remove(root, 0);
        while (root instanceof Branch branch && branch.size == 1) {
            root = branch.children[0];
            height--;
            bytes -= BRANCH_BYTES;
        }
    }

    /** Gives the member sought a new key and entry, which must keep it in its place. */
    void replace(long key, long entry) {
        replace(root, 0, key, (int) entry);
    }

    /** Whether the member sought could take {@code key} without moving. */
    boolean staysInPlace(long key) {
        ScoreNode node = root;
        int level = 0;
        while (node instanceof Branch branch) {
            node = branch.children[path[level++]];
        }
        int index = path[level];
        return index > 0 && index + 1 < node.size && node.keys[index - 1] < key && key < node.keys[index + 1];
    }

    private int countUpTo(ScoreNode node, long key, Bytes member, int entry) {
        int low = node.countWellBelow(key);
        int high = node.size;
        if (low == high || node.keys[low] > key) {
            return low;
        }
        // A member that is in the tree is known by its entry, with no need to read the members that tie with it.
        for (int at = low, end = Math.min(high, low + FEW_TIES); at < end && node.keys[at] <= key; at++) {
            if (node.entries[at] == entry) {
                return at + 1;
            }
        }
        int end = low + 1;
        while (end < high && node.keys[end] <= key) {
            end++;
        }
        high = end;
        while (low < high) {
            int probe = (low + high) >>> 1;
            long other = node.keys[probe];
            if (other != key
                    ? other < key
                    : node.entries[probe] == entry || table.compareKey(member, entry(node, probe)) >= 0) {
                low = probe + 1;
            } else {
                high = probe;
            }
        }
        return low;
    }

    private int countWhile(ToIntFunction<ScoreNode> countInNode) {
        ScoreNode node = root;
        int rank = 0;
        while (node instanceof Branch branch) {
            int child = Math.max(0, countInNode.applyAsInt(node) - 1);
            rank += branch.countBefore(child);
            node = branch.children[child];
        }
        return rank + countInNode.applyAsInt(node);
    }

    /** Returns the node's new right sibling if it had to split. */
    private @Nullable ScoreNode insert(ScoreNode node, int level, long key, int entry) {
        int index = path[level];
        ScoreNode newChild = null;
        if (node instanceof Branch branch) {
            if (index > 0 && branch.children[index] instanceof Leaf leaf && leaf.size == ScoreNode.CAPACITY) {
                spillLeft(branch, level);
            }
            newChild = insert(branch.children[index], level + 1, key, entry);
            branch.counts[index]++;
            branch.refresh(index);
            if (newChild == null) {
                return null;
            }
            branch.counts[index++] -= newChild.members();
        }
        ScoreNode sibling = node.size == ScoreNode.CAPACITY ? split(node, index) : null;
        ScoreNode target = node;
        if (sibling != null && (index > node.size || index == ScoreNode.CAPACITY)) {
            index -= node.size;
            target = sibling;
        }
        target.openAt(index);
        if (newChild != null) {
            ((Branch) target).adopt(index, newChild);
        } else {
            target.keys[index] = key;
            target.entries[index] = entry;
        }
        return sibling;
    }

    /** Fills the leaf before a full one instead of splitting, so that scores that mostly rise leave full leaves. */
    private void spillLeft(Branch branch, int level) {
        int index = path[level];
        ScoreNode left = branch.children[index - 1];
        int moved = Math.min(ScoreNode.CAPACITY - left.size, path[level + 1] - 1);
        if (moved >= ScoreNode.CAPACITY / 8) {
            branch.children[index].moveHead(moved, left);
            branch.counts[index - 1] += moved;
            branch.counts[index] -= moved;
            path[level + 1] -= moved;
        }
    }

    private ScoreNode split(ScoreNode node, int insertedAt) {
        if (!(node instanceof Leaf leaf)) {
            Branch sibling = new Branch();
            bytes += BRANCH_BYTES;
            node.moveTail(ScoreNode.CAPACITY / 2, sibling);
            return sibling;
        }
        Leaf sibling = new Leaf();
        bytes += LEAF_BYTES;
        // A leaf at either end splits at the new member, so that scores that only rise or fall, such as times, leave
        // full leaves.
        boolean atEdge =
                insertedAt == ScoreNode.CAPACITY ? leaf.next == null : insertedAt == 0 && leaf.previous == null;
        leaf.moveTail(atEdge ? insertedAt : ScoreNode.CAPACITY / 2, sibling);
        link(sibling, leaf.next);
        link(leaf, sibling);
        return sibling;
    }

    private void remove(ScoreNode node, int level) {
        int index = path[level];
        if (!(node instanceof Branch branch)) {
            node.closeAt(index);
            return;
        }
        ScoreNode child = branch.children[index];
        remove(child, level + 1);
        branch.counts[index]--;
        if (child.size == 0) {
            drop(branch, index);
            return;
        }
        branch.refresh(index);
        if (child.size < ScoreNode.CAPACITY / 4 && !merge(branch, index)) {
            merge(branch, index + 1);
        }
    }

    /** Moves a child's contents into the one before it, if that leaves room to spare. */
    private boolean merge(Branch branch, int index) {
        if (index == 0
                || index == branch.size
                || branch.children[index - 1].size + branch.children[index].size > ScoreNode.CAPACITY * 3 / 4) {
            return false;
        }
        branch.children[index].moveTail(0, branch.children[index - 1]);
        branch.counts[index - 1] += branch.counts[index];
        drop(branch, index);
        return true;
    }

    private void drop(Branch branch, int index) {
        if (branch.children[index] instanceof Leaf leaf) {
            link(leaf.previous, leaf.next);
            bytes -= LEAF_BYTES;
        } else {
            bytes -= BRANCH_BYTES;
        }
        branch.closeAt(index);
    }

    private void replace(ScoreNode node, int level, long key, int entry) {
        int index = path[level];
        if (node instanceof Branch branch) {
            replace(branch.children[index], level + 1, key, entry);
            branch.refresh(index);
        } else {
            node.keys[index] = key;
            node.entries[index] = entry;
        }
    }

    private static void link(@Nullable Leaf left, @Nullable Leaf right) {
        if (left != null) {
            left.next = right;
        }
        if (right != null) {
            right.previous = left;
        }
    }
}
