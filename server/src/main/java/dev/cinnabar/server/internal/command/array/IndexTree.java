package dev.cinnabar.server.internal.command.array;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import java.util.function.Consumer;

/**
 * Strings by unsigned 64-bit index, in a B+ tree of packed {@link Leaf leaves}. A leaf covers whatever range its elements span, so
 * time and memory follow the number of elements and never the size of an index or a range. The largest index is never used.
 *
 * <p>A {@link #copy} takes constant time: both trees give up ownership of the nodes, and each copies the path to a leaf when it
 * first changes that leaf.
 */
final class IndexTree {
    static final long MAX_INDEX = -2;

    /** Takes elements in turn, and returns whether to go on. It must not change the tree. */
    interface Visitor {
        boolean visit(Element element);
    }

    private Object token = new Object();
    private Node root = new Leaf(token);
    private long size;
    private long length;
    private long leaves = 1;
    private long bytes = root.bytes();

    /** The number of elements. */
    long size() {
        return size;
    }

    /** The last element's index plus one. */
    long length() {
        return length;
    }

    long bytes() {
        return bytes;
    }

    long leaves() {
        return leaves;
    }

    IndexTree copy() {
        IndexTree copy = new IndexTree();
        token = new Object();
        copy.token = new Object();
        copy.root = root;
        copy.size = size;
        copy.length = length;
        copy.leaves = leaves;
        copy.bytes = bytes;
        return copy;
    }

    /** Points {@code element} at an index, and returns whether there is one. */
    boolean get(long index, Element element) {
        Node node = root;
        while (node instanceof Branch branch) {
            node = branch.child(branch.find(index));
        }
        Leaf leaf = (Leaf) node;
        int at = leaf.ceiling(index);
        boolean found = leaf.holds(at, index);
        if (found) {
            leaf.read(at, element);
        }
        return found;
    }

    /** Returns whether the index was empty. The value must not be a view of this tree. */
    boolean put(long index, Bytes value) {
        long number = Element.numberOf(value);
        while (true) {
            Node node = writableRoot();
            while (node instanceof Branch branch) {
                node = branch.writableChild(branch.find(index));
            }
            Leaf leaf = (Leaf) node;
            int at = leaf.ceiling(index);
            boolean adds = !leaf.holds(at, index);
            if (leaf.fits(at, adds, Leaf.storedLength(value, number))) {
                long before = leaf.bytes();
                leaf.put(at, adds, index, value, number);
                bytes += leaf.bytes() - before;
                size += adds ? 1 : 0;
                length = Long.compareUnsigned(index, length) >= 0 ? index + 1 : length;
                return adds;
            }
            split(leaf, at, index);
        }
    }

    private Node writableRoot() {
        if (root.owner != token) {
            root = root.copyFor(token);
        }
        return root;
    }

    /** Makes room for {@code index}. An element that continues a full leaf starts the next, so a run leaves its leaves full. */
    private void split(Leaf leaf, int at, long index) {
        Branch parent = parentWithRoom(index);
        int position = parent.find(index);
        long before = leaf.bytes();
        Leaf added;
        if (at == leaf.count && (leaf.count == 1 || index == leaf.index(at - 1) + 1)) {
            added = new Leaf(token);
            parent.insert(position + 1, index, added);
        } else if (leaf.count == 1) {
            added = new Leaf(token);
            long bound = parent.bound(position);
            parent.remove(position);
            parent.insert(position, leaf.index(0), leaf);
            parent.insert(position, bound, added);
        } else {
            added = leaf.tail(leaf.count / 2);
            leaf.remove(leaf.count / 2, leaf.count);
            parent.insert(position + 1, added.index(0), added);
        }
        leaves++;
        leaf.shrink(16);
        bytes += leaf.bytes() - before + added.bytes();
    }

    /** Splits the full branches on the writable path to an index, and returns the last, with room for one more child. */
    private Branch parentWithRoom(long index) {
        if (root instanceof Leaf || root.count == Branch.MAX_CHILDREN) {
            root = new Branch(token, root);
            bytes += root.bytes();
        }
        Branch parent = (Branch) root;
        while (true) {
            long before = parent.bytes();
            parent.reserve();
            bytes += parent.bytes() - before;
            int at = parent.find(index);
            if (!(parent.child(at) instanceof Branch child)) {
                return parent;
            }
            if (child.count == Branch.MAX_CHILDREN) {
                Branch right = child.split();
                parent.insert(at + 1, right.bound(0), right);
                bytes += right.bytes();
            }
            parent = (Branch) parent.child(parent.find(index));
        }
    }

    /** Removes the elements from {@code low} to {@code high}, both included. */
    void remove(long low, long high) {
        if (remove(writableRoot(), low, high)) {
            root = new Leaf(token);
            size = 0;
            leaves = 1;
            bytes = root.bytes();
        }
        while (root instanceof Branch branch && branch.count == 1) {
            bytes -= branch.bytes();
            root = branch.child(0);
        }
        if (Long.compareUnsigned(high, length - 1) >= 0) {
            length = 0;
            visit(MAX_INDEX, 0, last -> {
                length = last.index + 1;
                return false;
            });
        }
    }

    /** Returns true, and leaves it to the caller to drop the node, if nothing would be left of it. */
    private boolean remove(Node node, long low, long high) {
        if (node instanceof Leaf leaf) {
            int from = leaf.ceiling(low);
            int to = leaf.ceiling(high + 1);
            if (to - from == leaf.count) {
                return true;
            } else if (to > from) {
                long before = leaf.bytes();
                leaf.remove(from, to);
                size -= to - from;
                leaf.shrink(2);
                bytes += leaf.bytes() - before;
            }
            return false;
        }
        Branch branch = (Branch) node;
        int first = branch.find(low);
        int last = branch.find(high);
        for (int at = last; at >= first; at--) {
            if ((at > first && at < last) || remove(branch.writableChild(at), low, high)) {
                if (branch.count == 1) {
                    return true;
                }
                discount(branch.child(at));
                branch.remove(at);
            }
        }
        mergeLeaves(branch, first);
        mergeLeaves(branch, first - 1);
        long before = branch.bytes();
        branch.shrink();
        bytes += branch.bytes() - before;
        return false;
    }

    private void discount(Node dropped) {
        bytes -= dropped.bytes();
        if (dropped instanceof Branch branch) {
            for (int at = 0; at < branch.count; at++) {
                discount(branch.child(at));
            }
        } else {
            size -= dropped.count;
            leaves--;
        }
    }

    /** Joins a leaf and the next if both are small, so that memory shrinks with the elements. */
    private void mergeLeaves(Branch branch, int at) {
        if (at >= 0
                && at + 1 < branch.count
                && branch.child(at) instanceof Leaf left
                && branch.child(at + 1) instanceof Leaf right
                && left.shouldAbsorb(right)) {
            long before = left.bytes() + right.bytes();
            ((Leaf) branch.writableChild(at)).append(right, 0);
            branch.remove(at + 1);
            bytes += branch.child(at).bytes() - before;
            leaves--;
        }
    }

    /** Visits the elements from {@code start} to {@code end}, both included, backwards if {@code start} is the larger. */
    void visit(long start, long end, Visitor visitor) {
        boolean backwards = Long.compareUnsigned(start, end) > 0;
        visit(root, backwards ? end : start, backwards ? start : end, backwards, new Element(), visitor);
    }

    private static boolean visit(Node node, long low, long high, boolean backwards, Element element, Visitor visitor) {
        if (node instanceof Leaf leaf) {
            int from = leaf.ceiling(low);
            int to = leaf.ceiling(high + 1);
            for (int i = from; i < to; i++) {
                leaf.read(backwards ? to - 1 - (i - from) : i, element);
                if (!visitor.visit(element)) {
                    return false;
                }
            }
            return true;
        }
        Branch branch = (Branch) node;
        int first = branch.find(low);
        int last = branch.find(high);
        for (int i = first; i <= last; i++) {
            if (!visit(branch.child(backwards ? last - (i - first) : i), low, high, backwards, element, visitor)) {
                return false;
            }
        }
        return true;
    }

    /** The number of elements from {@code low} to {@code high}. It counts leaf by leaf. */
    long count(long low, long high) {
        long[] count = {0};
        forEachLeaf(root, low, high, leaf -> count[0] += leaf.ceiling(high + 1) - leaf.ceiling(low));
        return count[0];
    }

    void forEachLeaf(Consumer<Leaf> action) {
        forEachLeaf(root, 0, MAX_INDEX, action);
    }

    private static void forEachLeaf(Node node, long low, long high, Consumer<Leaf> action) {
        if (node instanceof Branch branch) {
            for (int at = branch.find(low), last = branch.find(high); at <= last; at++) {
                forEachLeaf(branch.child(at), low, high, action);
            }
        } else {
            action.accept((Leaf) node);
        }
    }
}
