package dev.cinnabar.server.internal.storage.value;

import dev.cinnabar.server.internal.base.bytes.LittleEndian;
import dev.cinnabar.server.internal.base.bytes.Numbers;
import dev.cinnabar.server.internal.storage.store.Entry;
import java.util.Arrays;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.LongPredicate;

/** The format of a small set of integers: a two-byte count, a width of 1 to 8 bytes, and the numbers in order. */
final class IntegerSet {
    private static final int HEADER_BYTES = Packed.COUNT_BYTES + 1;

    private IntegerSet() {}

    /** Turns an empty packed set into this format. */
    static void initialize(Entry entry) {
        int at = entry.splice(Packed.COUNT_BYTES, 0, 1);
        entry.array()[at] = 1;
        entry.setHoldsIntegers(true);
    }

    /** Makes an empty packed set hold numbers that differ. It sorts the array. */
    static void fill(Entry entry, long[] numbers) {
        Arrays.sort(numbers);
        int width =
                Math.max(LittleEndian.signedWidth(numbers[0]), LittleEndian.signedWidth(numbers[numbers.length - 1]));
        int at = entry.splice(Packed.COUNT_BYTES, 0, 1 + numbers.length * width);
        entry.array()[at] = (byte) width;
        for (int i = 0; i < numbers.length; i++) {
            LittleEndian.putSigned(entry.array(), at + 1 + i * width, width, numbers[i]);
        }
        Packed.addToCount(entry, numbers.length);
        entry.setHoldsIntegers(true);
    }

    /** As {@link Arrays#binarySearch}. */
    static int search(Entry entry, long number) {
        byte[] array = entry.array();
        int width = width(entry);
        int first = entry.offset() + HEADER_BYTES;
        int low = 0;
        for (int high = Packed.count(entry); low < high; ) {
            int middle = (low + high) >>> 1;
            long found = LittleEndian.getSigned(array, first + middle * width, width);
            if (found == number) {
                return middle;
            } else if (found < number) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return -low - 1;
    }

    /** Tests whether the set has a number, or with {@code shared} false lacks it. The numbers must come in order. */
    static LongPredicate filter(Entry entry, boolean shared) {
        byte[] array = entry.array();
        int width = width(entry);
        int last = Packed.end(entry) - width;
        return new LongPredicate() {
            private int at = entry.offset() + HEADER_BYTES;
            private long reached = LittleEndian.getSigned(array, at, width);

            @Override
            public boolean test(long number) {
                while (reached < number && at < last) {
                    at += width;
                    reached = LittleEndian.getSigned(array, at, width);
                }
                return (reached == number) == shared;
            }
        };
    }

    static void insert(Entry entry, int index, long number) {
        int needed = LittleEndian.signedWidth(number);
        if (needed > width(entry)) {
            widen(entry, needed);
        }
        int width = width(entry);
        int at = entry.splice(HEADER_BYTES + index * width, 0, width);
        LittleEndian.putSigned(entry.array(), at, width, number);
        Packed.addToCount(entry, 1);
    }

    static void remove(Entry entry, int index) {
        entry.splice(HEADER_BYTES + index * width(entry), width(entry), 0);
        Packed.addToCount(entry, -1);
    }

    static KeyedCursor cursor(Entry entry, LongPredicate wanted) {
        return new KeyedCursor() {
            private final byte[] digits = new byte[Numbers.MAX_LENGTH];
            private final int count = Packed.count(entry);
            private final int width = width(entry);
            private int index;

            @Override
            public boolean next() {
                while (index < count) {
                    long number = LittleEndian.getSigned(
                            entry.array(), entry.offset() + HEADER_BYTES + index++ * width, width);
                    if (wanted.test(number)) {
                        member.wrap(digits, 0, Numbers.write(number, digits, 0));
                        return true;
                    }
                }
                return false;
            }

            @Override
            public void jumpToRandom() {
                index = ThreadLocalRandom.current().nextInt(count);
                next();
            }
        };
    }

    private static void widen(Entry entry, int newWidth) {
        int width = width(entry);
        int count = Packed.count(entry);
        entry.splice(entry.length(), 0, count * (newWidth - width));
        byte[] array = entry.array();
        int first = entry.offset() + HEADER_BYTES;
        for (int i = count - 1; i >= 0; i--) {
            LittleEndian.putSigned(
                    array, first + i * newWidth, newWidth, LittleEndian.getSigned(array, first + i * width, width));
        }
        array[first - 1] = (byte) newWidth;
    }

    private static int width(Entry entry) {
        return entry.array()[entry.offset() + Packed.COUNT_BYTES];
    }
}
