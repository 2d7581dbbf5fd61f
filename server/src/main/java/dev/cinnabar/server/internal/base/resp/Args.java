package dev.cinnabar.server.internal.base.resp;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Doubles;
import dev.cinnabar.server.internal.base.bytes.Heap;
import dev.cinnabar.server.internal.base.bytes.Numbers;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.error.Errors;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/** A request: the command's name at index 0, then its arguments. The object and its views are reused. */
public final class Args {
    /** The memory of an argument, without its bytes. */
    public static final int VIEW_BYTES = 48;

    private static final int KEPT_VIEWS = 64;

    private Bytes[] views = {};
    private int count;
    private final Bytes wire = new Bytes();

    /** A request made of {@code words}, which are not copied. */
    public static Args of(List<Bytes> words) {
        Args args = new Args();
        words.forEach(args::add);
        return args;
    }

    public static Args of(String... words) {
        return of(Arrays.stream(words).map(Bytes::of).toList());
    }

    public int count() {
        return count;
    }

    public Bytes at(int index) {
        if (index >= count) {
            throw Errors.SYNTAX; // an option without its value
        }
        return views[index];
    }

    /** Whether there is an argument at {@code index} and it is {@code word}, given in lower case. */
    public boolean is(int index, String word) {
        return index < count && views[index].is(word);
    }

    public String text(int index) {
        return at(index).toString();
    }

    /** The argument in lower case, for a switch over options. */
    public String keyword(int index) {
        return text(index).toLowerCase(Locale.ROOT);
    }

    public long longAt(int index) {
        return Numbers.parse(at(index), Errors.NOT_AN_INTEGER);
    }

    public long longBetween(int index, long min, long max) {
        long value = longAt(index);
        if (value < min || value > max) {
            throw Errors.notBetween(min, max);
        }
        return value;
    }

    public int intAt(int index) {
        return (int) longBetween(index, Integer.MIN_VALUE, Integer.MAX_VALUE);
    }

    /** Throws {@code failure} both for a value below {@code min} and for one that is no integer. */
    public long longAtLeast(int index, long min, CommandException failure) {
        long value = Numbers.parse(at(index), failure);
        if (value < min) {
            throw failure;
        }
        return value;
    }

    public double doubleAt(int index) {
        double value = Doubles.parse(at(index));
        if (Double.isNaN(value)) {
            throw Errors.NOT_A_FLOAT;
        }
        return value;
    }

    /** The request as it came, if it came as a RESP array; otherwise empty. */
    public Bytes wire() {
        return wire;
    }

    /** The size of the request as it came, or where that is not known of its arguments. */
    public long requestBytes() {
        return wire.length() > 0 ? wire.length() : payloadBytes();
    }

    /** The sum of the arguments' lengths. */
    public long payloadBytes() {
        long total = 0;
        for (int i = 0; i < count; i++) {
            total += views[i].length();
        }
        return total;
    }

    /** The memory that a {@link #copy} takes. */
    public long copyBytes() {
        return payloadBytes() + (count + 2L) * VIEW_BYTES;
    }

    /** A copy that outlives the read buffer. */
    public Args copy() {
        Args copy = new Args();
        copy.views = new Bytes[count];
        for (int i = 0; i < count; i++) {
            copy.views[i] = views[i].copy();
        }
        copy.count = count;
        return copy;
    }

    public void clear() {
        count = 0;
        wire.wrap(wire.array(), 0, 0);
        if (views.length > KEPT_VIEWS * KEPT_VIEWS) {
            views = Arrays.copyOf(views, KEPT_VIEWS);
        }
    }

    /** Lets go of the arrays that the views show, so that a large request is not kept alive. */
    public void release() {
        views = new Bytes[0];
        count = 0;
        wire.wrap(new byte[0], 0, 0);
    }

    public void add(Bytes word) {
        add(word.array(), word.offset(), word.length());
    }

    public void add(byte[] array, int offset, int length) {
        if (count == views.length) {
            grow();
        }
        views[count++].wrap(array, offset, length);
    }

    private void grow() {
        Heap.require((long) count * VIEW_BYTES / 2);
        views = Arrays.copyOf(views, Math.max(4, count + (count >> 1)));
        for (int i = count; i < views.length; i++) {
            views[i] = new Bytes();
        }
    }
}
