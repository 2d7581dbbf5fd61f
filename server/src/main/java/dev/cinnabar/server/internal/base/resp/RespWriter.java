package dev.cinnabar.server.internal.base.resp;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Doubles;
import dev.cinnabar.server.internal.base.bytes.Heap;
import dev.cinnabar.server.internal.base.bytes.LittleEndian;
import dev.cinnabar.server.internal.base.bytes.MemoryBudget;
import dev.cinnabar.server.internal.base.bytes.MemoryBudget.Share;
import dev.cinnabar.server.internal.base.bytes.Numbers;
import java.util.function.BooleanSupplier;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Encodes values into a growing buffer. Past its limit it drops everything, and its owner closes the connection. If instead
 * memory is short while a command runs, it only overflows: that command's reply can be rolled back and replaced by an error.
 */
public final class RespWriter extends Reply {
    /** The most that any buffer can hold. */
    public static final int MAX_BYTES = Integer.MAX_VALUE - 1024;

    /** A buffer that takes this much of the heap is given back as soon as it is empty, not at the next trim. */
    private static final long MAX_IDLE_BYTES = MemoryBudget.JVM.size(Share.CLIENTS) / 8;

    private static final int FIRST_CAPACITY = 512;
    private static final int MAX_OWN_BYTES = 16 * 1024;
    private static final int HEADER_BYTES = 1 + Numbers.MAX_LENGTH + 2;
    private static final int EIGHT_DIGITS = 100_000_000;
    private static final int CRLF = '\n' << 8 | '\r';
    private static final long OK = 0x0A_0D_4B_4F_2BL;

    private byte[] buffer = {};
    private @Nullable BufferPool pool;

    /** The buffer to go back to, while a borrowed one is in use. */
    private byte @Nullable [] own;

    private int start;
    private int end;
    private int peak;
    private long announcedBytes;
    private long bytesFromElsewhere;
    private long limit = MAX_BYTES;
    private long softLimit = MAX_BYTES;
    private BooleanSupplier commandIsRunning = () -> false;
    private LongConsumer growthListener = bytes -> {};
    private boolean resp3;
    private boolean abandoned;
    private boolean overflowed;

    @Override
    public boolean resp3() {
        return resp3;
    }

    public void resp3(boolean on) {
        resp3 = on;
    }

    /** Sets the size past which output is abandoned. It is checked when the buffer has to grow. */
    public void limit(long bytes) {
        limit = Math.min(bytes, MAX_BYTES);
    }

    /** Sets the size past which the buffer does not grow, as if the heap were full. */
    public void softLimit(long bytes) {
        softLimit = Math.min(bytes, MAX_BYTES);
    }

    /** While {@code running} holds, a lack of memory makes the output {@link #hasOverflowed overflow}, not be abandoned. */
    public void failCommandsWhile(BooleanSupplier running) {
        commandIsRunning = running;
    }

    /** Tells {@code listener} before the buffer grows, and by about how much. It may {@link #abandon} the output. */
    public void onGrowth(LongConsumer listener) {
        growthListener = listener;
    }

    @Override
    public void ok() {
        if (room(Long.BYTES)) {
            LittleEndian.putLong(buffer, end, OK);
            end += 5;
        }
    }

    @Override
    public void simple(String text) {
        line('+', Bytes.of(text));
    }

    @Override
    public void error(String text) {
        line('-', Bytes.of(text));
    }

    /** Writes a one-line value of any type. A line break inside would end it early, so it becomes a space. */
    public void line(char type, Bytes text) {
        if (room(text.length() + 3L)) {
            buffer[end++] = (byte) type;
            for (int i = 0; i < text.length(); i++) {
                byte c = text.at(i);
                buffer[end++] = c == '\r' || c == '\n' ? (byte) ' ' : c;
            }
            end = endLine(end);
        }
    }

    @Override
    public void integer(long value) {
        if (room(HEADER_BYTES)) {
            end = header(':', value, end);
        }
    }

    @Override
    public void bulk(byte[] array, int offset, int length) {
        if (room(HEADER_BYTES + 2L + length)) {
            int body = header('$', length, end);
            System.arraycopy(array, offset, buffer, body, length);
            end = endLine(body + length);
        }
    }

    @Override
    public void nil() {
        absent('$');
    }

    @Override
    public void nilArray() {
        absent('*');
    }

    private void absent(char resp2Type) {
        if (!room(HEADER_BYTES)) {
            return;
        }
        if (resp3) {
            buffer[end] = '_';
            end = endLine(end + 1);
        } else {
            end = header(resp2Type, -1, end);
        }
    }

    @Override
    public void real(double value) {
        if (!room(HEADER_BYTES + Doubles.MAX_LENGTH)) {
            return;
        }
        if (resp3) {
            buffer[end] = ',';
            end = endLine(Doubles.write(value, buffer, end + 1));
            return;
        }
        // The length is written before the digits but known only after them, so assume that it has one digit.
        int digits = end + 4;
        int whole = (int) value;
        boolean small = whole > 0 && whole < EIGHT_DIGITS && whole == value;
        int length = (small ? digits(whole, digits) : Doubles.write(value, buffer, digits)) - digits;
        if (length > 9) {
            System.arraycopy(buffer, digits, buffer, digits + 1, length);
        }
        end = endLine(header('$', length, end) + length);
    }

    @Override
    public void bool(boolean value) {
        if (resp3) {
            line('#', Bytes.of(value ? "t" : "f"));
        } else {
            integer(value);
        }
    }

    @Override
    public void bigNumber(Bytes digits) {
        if (resp3) {
            line('(', digits);
        } else {
            bulk(digits);
        }
    }

    @Override
    public void verbatim(String format, Bytes text) {
        if (!resp3) {
            bulk(text);
        } else if (room(HEADER_BYTES + 8L + text.length())) {
            Bytes prefix = Bytes.of(format + ":");
            int body = header('=', prefix.length() + (long) text.length(), end);
            end = endLine(text.copyTo(buffer, prefix.copyTo(buffer, body)));
        }
    }

    @Override
    public void begin(Aggregate type, long size) {
        if (room(HEADER_BYTES)) {
            end = header(marker(type), count(type, size), end);
        }
    }

    @Override
    public int defer() {
        return size();
    }

    @Override
    public void finish(int deferred, Aggregate type, long size) {
        long count = count(type, size);
        int at = openGap(deferred, Numbers.length(count) + 3);
        if (at >= 0) {
            buffer[at] = (byte) marker(type);
            endLine(Numbers.write(count, buffer, at + 1));
        }
    }

    /** Inserts bytes that are already encoded at {@code mark}. */
    public void insert(int mark, Bytes encoded) {
        int at = openGap(mark, encoded.length());
        if (at >= 0) {
            encoded.copyTo(buffer, at);
        }
    }

    /** Appends bytes that are already encoded. */
    public void raw(Bytes encoded) {
        if (room(encoded.length())) {
            end = encoded.copyTo(buffer, end);
        }
    }

    /** Writes the framing of a string whose bytes are sent from elsewhere. {@code inside} runs where they belong. */
    public void bulkFrom(int length, Runnable inside) {
        if (room(HEADER_BYTES + 2L)) {
            end = header('$', length, end);
            inside.run();
            bytesFromElsewhere += length;
            end = endLine(end);
        }
    }

    /** The length of all strings of {@link #bulkFrom} so far, which marks and sizes leave out. */
    public long bytesFromElsewhere() {
        return bytesFromElsewhere;
    }

    /** Writes a request. */
    public void request(Args args) {
        if (args.wire().length() > 0) {
            raw(args.wire());
            return;
        }
        array(args.count());
        for (int i = 0; i < args.count(); i++) {
            bulk(args.at(i));
        }
    }

    @Override
    public int mark() {
        return size();
    }

    @Override
    public boolean isErrorAt(int mark) {
        return mark < size() && array()[offset() + mark] == '-';
    }

    @Override
    public void rollBack(int mark) {
        end = start + Math.min(mark, size());
        overflowed = false;
    }

    @Override
    public boolean isAbandoned() {
        return abandoned || overflowed;
    }

    @Override
    public boolean hasOverflowed() {
        return overflowed;
    }

    @Override
    public boolean hasRoomFor(long bytes) {
        if (size() > MAX_IDLE_BYTES && size() + bytes > announcedBytes + MAX_IDLE_BYTES) {
            // This much output may get the client evicted. The listener is told now, before the command changes data.
            announcedBytes = size() + bytes;
            growthListener.accept(announcedBytes);
        }
        return !isAbandoned() && (bytes <= buffer.length - end || tryToGrow(bytes));
    }

    @Override
    public void abandon() {
        abandoned = true;
        overflowed = false;
        own = null;
        buffer = new byte[0];
        start = 0;
        end = 0;
    }

    /** The number of bytes not yet consumed. They stand in {@link #array()} from {@link #offset()}. */
    public int size() {
        return end - start;
    }

    public byte[] array() {
        return buffer;
    }

    public int offset() {
        return start;
    }

    public Bytes contents() {
        return new Bytes(buffer, start, size());
    }

    public void consume(int bytes) {
        peak = Math.max(peak, size());
        start += bytes;
        if (start == end) {
            announcedBytes = 0;
            start = 0;
            end = 0;
            if (own != null || buffer.length > MAX_IDLE_BYTES) {
                giveBackBuffer();
            }
        }
    }

    private void giveBackBuffer() {
        if (pool != null && buffer.length <= MAX_IDLE_BYTES) {
            pool.give(buffer);
        }
        buffer = own == null ? new byte[0] : own;
        own = null;
    }

    /** From now on, output that outgrows a small buffer borrows one until it has been consumed. */
    public void borrowFrom(BufferPool shared) {
        pool = shared;
    }

    /** Gives back a buffer that is far larger than was needed since the last call. */
    public void trim() {
        int needed = Math.max(peak, size());
        if (buffer.length > FIRST_CAPACITY && needed < buffer.length / 4) {
            moveTo(new byte[needed * 2]);
        }
        peak = 0;
    }

    private char marker(Aggregate type) {
        if (!resp3 || type == Aggregate.ARRAY) {
            return '*';
        }
        return type == Aggregate.MAP ? '%' : type == Aggregate.SET ? '~' : '>';
    }

    private long count(Aggregate type, long size) {
        return type == Aggregate.MAP && !resp3 ? size * 2 : size;
    }

    private int header(char type, long number, int at) {
        byte[] target = buffer;
        if (number >= 0 && number < 10) {
            LittleEndian.putInt(target, at, CRLF << 16 | ('0' + (int) number) << 8 | type);
            return at + 4;
        }
        target[at] = (byte) type;
        if (number >= 10 && number < 100) {
            int small = (int) number;
            LittleEndian.putInt(target, at + 1, CRLF << 16 | ('0' + small % 10) << 8 | ('0' + small / 10));
            return at + 5;
        }
        return endLine(
                number > 0 && number < EIGHT_DIGITS
                        ? digits((int) number, at + 1)
                        : Numbers.write(number, target, at + 1));
    }

    /** Writes a positive number of up to eight digits with one store, which may reach past it. */
    private int digits(int number, int at) {
        long digits = Numbers.eightDigits(number);
        int zeroBits = Long.numberOfTrailingZeros(digits) & -Byte.SIZE;
        LittleEndian.putLong(buffer, at, (digits | 0x3030_3030_3030_3030L) >>> zeroBits);
        return at + Long.BYTES - zeroBits / Byte.SIZE;
    }

    private int endLine(int at) {
        LittleEndian.putShort(buffer, at, CRLF);
        return at + 2;
    }

    /** Returns the position of the gap, or a negative number if there is no room. */
    private int openGap(int mark, int length) {
        if (overflowed || !room(length)) {
            return -1;
        }
        int at = start + mark;
        System.arraycopy(buffer, at, buffer, at + length, end - at);
        end += length;
        return at;
    }

    private boolean room(long bytes) {
        return bytes <= buffer.length - end || grow(bytes);
    }

    private boolean grow(long bytes) {
        if (isAbandoned()) {
            return false;
        } else if (tryToGrow(bytes)) {
            return true;
        }
        if (!abandoned && size() + bytes <= limit && commandIsRunning.getAsBoolean()) {
            overflowed = true;
        } else {
            abandon();
        }
        return false;
    }

    private boolean tryToGrow(long bytes) {
        if (size() + bytes > Math.min(limit, softLimit)) {
            return false;
        }
        growthListener.accept(size() + bytes);
        try {
            reserve(bytes);
            return !abandoned;
        } catch (OutOfMemoryError e) {
            return false;
        }
    }

    /** Makes room for {@code bytes} more. If there is none it throws {@link OutOfMemoryError}, and abandons nothing. */
    public void reserve(long bytes) {
        if (bytes <= buffer.length - end || abandoned) {
            return;
        }
        long needed = size() + bytes;
        if (needed > limit) {
            throw new OutOfMemoryError("a buffer would outgrow its limit");
        }
        moveTo(needed <= buffer.length / 2 ? buffer : largerBuffer(needed));
    }

    private byte[] largerBuffer(long needed) {
        BufferPool lender = needed > MAX_OWN_BYTES ? pool : null;
        byte[] larger = lender == null ? null : lender.take(needed);
        if (larger == null) {
            // Room that was reserved but not yet written counts too, or a rising reservation would copy at every step.
            long wanted = Math.max(Math.max(FIRST_CAPACITY, needed + size()), Math.min(2L * buffer.length, 2 * needed));
            long most = Math.max(needed, Math.min(limit, softLimit));
            larger = Heap.allocate((int) Heap.growthFor(needed, Math.min(most, wanted)));
        }
        if (lender != null && own == null) {
            own = buffer;
        }
        return larger;
    }

    private void moveTo(byte[] target) {
        System.arraycopy(buffer, start, target, 0, size());
        end = size();
        start = 0;
        buffer = target;
    }
}
