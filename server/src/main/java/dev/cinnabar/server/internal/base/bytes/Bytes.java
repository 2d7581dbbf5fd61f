package dev.cinnabar.server.internal.base.bytes;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.hashing.Hashing;
import dev.cinnabar.server.extension.Slice;
import java.util.Arrays;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * A view of part of a byte array. Views of requests and of stored data are reused and re-pointed, so {@link #copy()}
 * one to keep it past the command, or past the next change of the data that it shows.
 */
public final class Bytes implements Slice, Comparable<Bytes> {
    private static final Hasher64 HASHER =
            Hashing.komihash5_0(ThreadLocalRandom.current().nextLong());
    private static final byte[] NOTHING = {};

    private byte[] array;
    private int offset;
    private int length;
    private long hash;

    public Bytes() {
        this(NOTHING);
    }

    public Bytes(byte[] array) {
        this(array, 0, array.length);
    }

    public Bytes(byte[] array, int offset, int length) {
        this.array = array;
        this.offset = offset;
        this.length = length;
    }

    /** The UTF-8 form of {@code text}. */
    public static Bytes of(String text) {
        return new Bytes(text.getBytes(UTF_8));
    }

    /** The same bytes as an extension's view, without a copy. */
    public static Bytes view(Slice slice) {
        return slice instanceof Bytes own ? own : new Bytes(slice.array(), slice.offset(), slice.length());
    }

    /** The decimal form of {@code number}. */
    public static Bytes of(long number) {
        byte[] digits = new byte[Numbers.length(number)];
        Numbers.write(number, digits, 0);
        return new Bytes(digits);
    }

    /** Re-points this view. */
    public void wrap(byte[] newArray, int newOffset, int newLength) {
        // Storing a reference costs a garbage collector barrier, and the array seldom changes.
        if (array != newArray) {
            array = newArray;
        }
        offset = newOffset;
        length = newLength;
        hash = 0;
    }

    @Override
    public byte[] array() {
        return array;
    }

    @Override
    public int offset() {
        return offset;
    }

    @Override
    public int length() {
        return length;
    }

    public byte at(int index) {
        return array[offset + index];
    }

    /** The first eight bytes as a little-endian number, padded with zeros. */
    public long prefix() {
        return prefix(array, offset, length);
    }

    static long prefix(byte[] array, int offset, int length) {
        int bits = Math.min(length, Long.BYTES) * Byte.SIZE;
        if (length > 0 && offset <= array.length - Long.BYTES) {
            return LittleEndian.getLong(array, offset) & (-1L >>> -bits);
        }
        long prefix = 0;
        for (int shift = 0; shift < bits; shift += Byte.SIZE) {
            prefix |= (array[offset + shift / Byte.SIZE] & 0xFFL) << shift;
        }
        return prefix;
    }

    public Bytes slice(int from, int to) {
        return new Bytes(array, offset + from, to - from);
    }

    public Bytes copy() {
        Bytes copy = new Bytes(toArray());
        copy.hash = hash;
        return copy;
    }

    @Override
    public byte[] toArray() {
        return Arrays.copyOfRange(array, offset, offset + length);
    }

    /** Returns the position after the copy. */
    public int copyTo(byte[] target, int at) {
        System.arraycopy(array, offset, target, at, length);
        return at + length;
    }

    /** A hash seeded per process, computed once per view. */
    public long hash64() {
        if (hash == 0) {
            hash = hash64(array, offset, length);
        }
        return hash;
    }

    public static long hash64(byte[] array, int offset, int length) {
        return HASHER.hashBytesToLong(array, offset, length);
    }

    /** Whether {@code other} holds these bytes at {@code at}. */
    public boolean isAt(byte[] other, int at) {
        if (length < Long.BYTES) {
            return prefix(array, offset, length) == prefix(other, at, length);
        }
        // The last bytes are compared first, because different keys often share a prefix.
        int last = length - Long.BYTES;
        if (LittleEndian.getLong(array, offset + last) != LittleEndian.getLong(other, at + last)) {
            return false;
        }
        if (last <= Long.BYTES) {
            return LittleEndian.getLong(array, offset) == LittleEndian.getLong(other, at);
        }
        for (int i = 0; i < last; i += Long.BYTES) {
            if (LittleEndian.getLong(array, offset + i) != LittleEndian.getLong(other, at + i)) {
                return false;
            }
        }
        return true;
    }

    /** Whether this is {@code word}, which is in lower case, in any letter case. */
    public boolean is(String word) {
        if (length != word.length()) {
            return false;
        }
        for (int i = 0; i < length; i++) {
            if (lowerCase(array[offset + i]) != word.charAt(i)) {
                return false;
            }
        }
        return true;
    }

    public static int lowerCase(int letter) {
        return letter >= 'A' && letter <= 'Z' ? letter + ('a' - 'A') : letter;
    }

    public int compareTo(byte[] other, int otherOffset, int otherLength) {
        // The JDK's comparison has a start-up cost, and most members differ within a few words.
        int common = Math.min(length, otherLength);
        if (common >= Long.BYTES && common <= 4 * Long.BYTES) {
            for (int next = 0; next < common; next += Long.BYTES) {
                int at = Math.min(next, common - Long.BYTES);
                long ours = LittleEndian.getLong(array, offset + at);
                long theirs = LittleEndian.getLong(other, otherOffset + at);
                if (ours != theirs) {
                    return Long.compareUnsigned(Long.reverseBytes(ours), Long.reverseBytes(theirs));
                }
            }
            return length - otherLength;
        }
        return Arrays.compareUnsigned(array, offset, offset + length, other, otherOffset, otherOffset + otherLength);
    }

    @Override
    public int compareTo(Bytes other) {
        return compareTo(other.array, other.offset, other.length);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Bytes that && length == that.length && isAt(that.array, that.offset);
    }

    @Override
    public int hashCode() {
        return (int) hash64();
    }

    /** These bytes read as UTF-8. */
    @Override
    public String toString() {
        return new String(array, offset, length, UTF_8);
    }
}
