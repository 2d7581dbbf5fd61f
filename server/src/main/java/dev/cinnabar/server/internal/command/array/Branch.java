package dev.cinnabar.server.internal.command.array;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** An inner node. A child holds the indexes from its bound up to the next child's; the first child has no lower bound. */
final class Branch extends Node {
    static final int MAX_CHILDREN = 128;

    private static final int OBJECT_BYTES = 64;

    private long[] bounds;
    private @Nullable Node[] children;

    Branch(Object owner, Node first) {
        this(owner, new long[2], new Node[] {first, null}, 1);
    }

    private Branch(Object owner, long[] bounds, @Nullable Node[] children, int count) {
        super(owner);
        this.bounds = bounds;
        this.children = children;
        this.count = count;
    }

    @Override
    Branch copyFor(Object newOwner) {
        return new Branch(newOwner, bounds.clone(), children.clone(), count);
    }

    @Override
    long bytes() {
        return OBJECT_BYTES + (long) (Long.BYTES + Integer.BYTES) * bounds.length;
    }

    /** The position of the child in which {@code index} belongs. */
    int find(long index) {
        return Long.compareUnsigned(index, bounds[count - 1]) >= 0
                ? count - 1
                : ceiling(bounds, 1, count, index + 1) - 1;
    }

    Node child(int at) {
        return requireNonNull(children[at]);
    }

    long bound(int at) {
        return bounds[at];
    }

    /** The child, copied first if it is shared. */
    Node writableChild(int at) {
        if (child(at).owner != owner) {
            children[at] = child(at).copyFor(owner);
        }
        return child(at);
    }

    /** Makes room, so that the next {@link #insert} cannot fail. */
    void reserve() {
        if (count == bounds.length) {
            resize(Math.min(MAX_CHILDREN, 2 * count));
        }
    }

    /** Gives back room once most children have gone. */
    void shrink() {
        if (count < bounds.length / 4) {
            resize(2 * count);
        }
    }

    private void resize(int capacity) {
        long[] resized = Arrays.copyOf(bounds, capacity);
        children = Arrays.copyOf(children, capacity);
        bounds = resized;
    }

    void insert(int at, long bound, Node child) {
        System.arraycopy(bounds, at, bounds, at + 1, count - at);
        System.arraycopy(children, at, children, at + 1, count - at);
        bounds[at] = bound;
        children[at] = child;
        count++;
    }

    void remove(int at) {
        count--;
        System.arraycopy(bounds, at + 1, bounds, at, count - at);
        System.arraycopy(children, at + 1, children, at, count - at);
        children[count] = null;
    }

    /** Moves the upper half of the children to a new branch, whose bound is that of its first child. */
    Branch split() {
        int half = count / 2;
        Branch right = new Branch(
                owner,
                Arrays.copyOfRange(bounds, half, count),
                Arrays.copyOfRange(children, half, count),
                count - half);
        Arrays.fill(children, half, count, null);
        count = half;
        return right;
    }
}
