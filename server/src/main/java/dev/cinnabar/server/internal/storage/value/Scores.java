package dev.cinnabar.server.internal.storage.value;

import dev.cinnabar.server.internal.base.bytes.LittleEndian;
import dev.cinnabar.server.internal.storage.store.Table;

/** A stored score, whose length is known: eight bytes are a double, and fewer are an integer, as most scores are. */
final class Scores {
    private Scores() {}

    /** The fewest bytes that hold the score. More hold it too. */
    static int width(double score) {
        long whole = (long) score;
        // Unlike ==, this tells the two zeros apart.
        return Double.compare((double) whole, score) == 0 ? LittleEndian.signedWidth(whole) : Double.BYTES;
    }

    static double read(byte[] array, int at, int width) {
        long bits = LittleEndian.getSigned(array, at, width);
        return width == Double.BYTES ? Double.longBitsToDouble(bits) : (double) bits;
    }

    static void write(byte[] array, int at, int width, double score) {
        if (width == Double.BYTES) {
            LittleEndian.putDouble(array, at, score);
        } else {
            LittleEndian.putSigned(array, at, width, (long) score);
        }
    }

    /** The score that is the value of a table's entry. */
    static double of(Table table, long entry) {
        return read(table.array(entry), table.valueOffset(entry), table.valueLength(entry));
    }

    /** The score that is a {@link Packed} element. */
    static double readPacked(byte[] array, int at) {
        return read(array, at + 1, array[at]);
    }

    /** Returns the position after the element. */
    static int writePacked(byte[] array, int at, double score) {
        int width = width(score);
        array[at] = (byte) width;
        write(array, at + 1, width, score);
        return at + 1 + width;
    }
}
