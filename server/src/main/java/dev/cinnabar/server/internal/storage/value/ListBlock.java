package dev.cinnabar.server.internal.storage.value;

/** Consecutive {@link ListElement}s in one array: all of a small list, or one chunk of a large one. */
abstract class ListBlock {
    abstract byte[] array();

    abstract int start();

    abstract int end();

    abstract int count();

    /** Replaces the bytes between two positions with room for {@code inserted}, and returns that room's position. */
    abstract int splice(int from, int to, int inserted, int countChange);

    /** Replaces the bytes between two positions with one element. */
    final void put(int from, int to, ListElement element, int countChange) {
        int at = splice(from, to, element.size(), countChange);
        element.write(array(), at);
    }

    /** The position of the element at {@code index}; of the end, for the count. */
    final int position(int index) {
        byte[] array = array();
        boolean fromStart = index <= count() / 2;
        int at = fromStart ? start() : end();
        for (int steps = fromStart ? index : count() - index; steps > 0; steps--) {
            at = fromStart ? ListElement.after(array, at) : ListElement.before(array, at);
        }
        return at;
    }

    final void forEach(ListValue.Visitor visitor) {
        ListElement.visit(array(), start(), end(), visitor);
    }

    /** Removes {@code elements} elements from one end. */
    final void drop(boolean left, int elements) {
        int cut = position(left ? elements : count() - elements);
        splice(left ? start() : cut, left ? cut : end(), 0, -elements);
    }

    /** Removes up to {@code limit} elements equal to {@code value}, from one end on, and returns how many. */
    final int removeEqual(ListElement value, long limit, boolean fromLeft) {
        int removed = 0;
        int at = fromLeft ? start() : end();
        while (removed < limit && at != (fromLeft ? end() : start())) {
            int from = fromLeft ? at : ListElement.before(array(), at);
            int to = fromLeft ? ListElement.after(array(), at) : at;
            if (value.isAt(array(), from)) {
                at = splice(from, to, 0, -1);
                removed++;
            } else {
                at = fromLeft ? to : from;
            }
        }
        return removed;
    }
}
