package dev.cinnabar.server.internal.command.stream;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/** A list with access by index that is as cheap to shorten at the front as at the back. */
final class Ring<T> {
    private @Nullable Object[] items = new Object[1];
    private int head;
    private int size;

    int size() {
        return size;
    }

    boolean isEmpty() {
        return size == 0;
    }

    @SuppressWarnings("unchecked") // Only values of T are stored.
    T get(int index) {
        return (T) requireNonNull(items[slot(index)]);
    }

    T last() {
        return get(size - 1);
    }

    void add(T item) {
        add(size, item);
    }

    void add(int index, T item) {
        if (size == items.length) {
            resize(size * 2);
        }
        if (index < size / 2) {
            head = slot(-1);
            for (int i = 0; i < index; i++) {
                move(i + 1, i);
            }
        } else {
            for (int i = size; i > index; i--) {
                move(i - 1, i);
            }
        }
        items[slot(index)] = item;
        size++;
    }

    void remove(int index) {
        if (index < size / 2) {
            for (int i = index; i > 0; i--) {
                move(i - 1, i);
            }
            items[head] = null;
            head = slot(1);
        } else {
            for (int i = index + 1; i < size; i++) {
                move(i, i - 1);
            }
            items[slot(size - 1)] = null;
        }
        if (--size < items.length / 8) {
            resize(items.length / 2);
        }
    }

    private int slot(int index) {
        return (head + index) & (items.length - 1);
    }

    private void move(int from, int to) {
        items[slot(to)] = items[slot(from)];
    }

    private void resize(int capacity) {
        @Nullable Object[] resized = new Object[capacity];
        for (int i = 0; i < size; i++) {
            resized[i] = items[slot(i)];
        }
        items = resized;
        head = 0;
    }
}
