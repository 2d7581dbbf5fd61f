package dev.cinnabar.server.internal.command.stream;

import java.util.Arrays;

/**
 * Rows of longs in order of the ID that their first two hold, in pages with no object per row. Adding at the end and
 * removing from the front, as deliveries and acknowledgements mostly do, move nothing. A {@link #copy} shares each page
 * until one side changes it.
 */
final class IdTable {
    /** The first column that is not part of the ID. */
    static final int FIRST_COLUMN = 2;

    private static final int PAGE_ROWS = 128;

    /** The rows stand from cell {@code start} up to cell {@code end}. No page is empty. */
    private static final class Page {
        long[] cells;
        int start;
        int end;
        boolean shared;

        Page(long[] cells, int start, int end) {
            this.cells = cells;
            this.start = start;
            this.end = end;
        }

        int compare(int at, StreamId id) {
            return StreamId.compare(cells[at], cells[at + 1], id);
        }
    }

    private final Ring<Page> pages = new Ring<>();
    private final int width;
    private long size;

    IdTable(int columns) {
        width = FIRST_COLUMN + columns;
    }

    long size() {
        return size;
    }

    IdTable copy() {
        IdTable copy = new IdTable(width - FIRST_COLUMN);
        for (int i = 0; i < pages.size(); i++) {
            Page page = pages.get(i);
            Page twin = new Page(page.cells, page.start, page.end);
            page.shared = true;
            twin.shared = true;
            copy.pages.add(twin);
        }
        copy.size = size;
        return copy;
    }

    /** The last ID of a table that is not empty. */
    StreamId lastId() {
        Page page = pages.last();
        return new StreamId(page.cells[page.end - width], page.cells[page.end - width + 1]);
    }

    /** The first row from {@code id} on, or the place after the last. */
    Row ceiling(StreamId id) {
        if (size == 0 || pages.last().compare(pages.last().end - width, id) < 0) {
            return new Row(pages.size(), 0);
        }
        int index = pageFor(id);
        Page page = pages.get(index);
        int low = 0;
        int high = page.compare(page.start, id) >= 0 ? 0 : (page.end - page.start) / width;
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (page.compare(page.start + middle * width, id) < 0) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return new Row(index, low * width);
    }

    /** The first page that does not end before {@code id}. */
    private int pageFor(StreamId id) {
        int low = 0;
        for (int high = pages.size() - 1, probe = 0; low < high; probe = (low + high) >>> 1) {
            Page page = pages.get(probe);
            if (page.compare(page.end - width, id) < 0) {
                low = probe + 1;
            } else {
                high = probe;
            }
        }
        return low;
    }

    /** A position in the table. Adding or removing a row through another position invalidates it. */
    final class Row {
        private int index;
        /** In cells from the page's start. */
        private int offset;

        private Row(int index, int offset) {
            this.index = index;
            this.offset = offset;
        }

        boolean exists() {
            return index < pages.size();
        }

        boolean is(StreamId id) {
            return exists() && page().compare(page().start + offset, id) == 0;
        }

        StreamId id() {
            return new StreamId(get(0), get(1));
        }

        long get(int column) {
            Page page = page();
            return page.cells[page.start + offset + column];
        }

        void set(int column, long value) {
            Page page = own(page());
            page.cells[page.start + offset + column] = value;
        }

        void next() {
            offset += width;
            leaveFinishedPage();
        }

        /** Adds a row here, where {@code id} belongs, and stands on it. The caller sets its columns. */
        void insert(StreamId id) {
            if (!exists()) {
                moveToEnd();
            } else if (length(page()) == PAGE_ROWS * width) {
                split();
            }
            Page page = own(page());
            if (page.end == page.cells.length) {
                int capacity = Math.min(PAGE_ROWS * width, 2 * (length(page) + width));
                relocate(page, capacity == page.cells.length ? page.cells : new long[capacity]);
            }
            int at = page.start + offset;
            System.arraycopy(page.cells, at, page.cells, at + width, page.end - at);
            page.cells[at] = id.millis();
            page.cells[at + 1] = id.sequence();
            page.end += width;
            size++;
        }

        /** Removes this row, and stands on the next. */
        void remove() {
            Page page = page();
            size--;
            if (length(page) == width) {
                pages.remove(index);
                return;
            }
            if (offset == 0) {
                page.start += width;
            } else {
                int at = own(page).start + offset;
                System.arraycopy(page.cells, at + width, page.cells, at, page.end - at - width);
                page.end -= width;
            }
            if (length(page) < page.cells.length / 8) {
                relocate(page, new long[length(page)]);
            }
            leaveFinishedPage();
        }

        private void moveToEnd() {
            if (index > 0 && length(pages.last()) < PAGE_ROWS * width) {
                index--;
                offset = length(page());
            } else {
                pages.add(new Page(new long[index == 0 ? width : PAGE_ROWS * width], 0, 0));
                offset = 0;
            }
        }

        private void split() {
            Page page = page();
            int half = PAGE_ROWS / 2 * width;
            pages.add(index + 1, new Page(Arrays.copyOfRange(page.cells, page.start + half, page.end), 0, half));
            page.end -= half;
            if (offset > half) {
                index++;
                offset -= half;
            }
        }

        private void leaveFinishedPage() {
            if (offset == length(page())) {
                index++;
                offset = 0;
            }
        }

        private Page page() {
            return pages.get(index);
        }
    }

    private static int length(Page page) {
        return page.end - page.start;
    }

    private static Page own(Page page) {
        if (page.shared) {
            relocate(page, new long[page.cells.length]);
        }
        return page;
    }

    private static void relocate(Page page, long[] cells) {
        System.arraycopy(page.cells, page.start, cells, 0, length(page));
        page.cells = cells;
        page.end -= page.start;
        page.start = 0;
        page.shared = false;
    }
}
