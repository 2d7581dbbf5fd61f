package dev.cinnabar.server.internal.command.array;

/** A part of an {@link IndexTree}. All indexes are unsigned. */
abstract sealed class Node permits Branch, Leaf {
    /** Only the tree that holds this token may change the node. Others copy it first. */
    final Object owner;

    /** The number of elements of a leaf, or of children of a branch. */
    int count;

    Node(Object owner) {
        this.owner = owner;
    }

    abstract Node copyFor(Object newOwner);

    /** The memory of this node alone. */
    abstract long bytes();

    /** The first position from {@code from} up to {@code to} whose value is not below {@code index}. */
    static int ceiling(long[] sorted, int from, int to, long index) {
        int low = from;
        int high = to;
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (Long.compareUnsigned(sorted[middle], index) < 0) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }
}
