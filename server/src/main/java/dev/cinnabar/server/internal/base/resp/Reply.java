package dev.cinnabar.server.internal.base.resp;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import java.util.Collection;
import org.jspecify.annotations.Nullable;

/**
 * Where a command puts its answer: a client's output, or a script's value. Handlers use RESP3's types; under RESP2
 * each becomes its older stand-in. An aggregate is announced with its size and followed by that many values.
 */
public abstract class Reply {
    /** What RESP adds to a string, at most; also enough for an integer or a header. */
    public static final int FRAMING_BYTES = 32;

    /** A write may answer with this much, such as a number or a stream id, without asking for room. */
    public static final int SHORT_BYTES = 96;

    /** The aggregate types. The size of a map counts pairs. */
    public enum Aggregate {
        ARRAY,
        MAP,
        SET,
        PUSH
    }

    public abstract boolean resp3();

    public void ok() {
        simple("OK");
    }

    public abstract void simple(String text);

    /** Takes the whole error, starting with its code. Handlers throw {@link CommandException} instead. */
    public abstract void error(String text);

    public abstract void integer(long value);

    /** An integer of 64 bits without a sign. */
    public final void unsigned(long value) {
        if (value >= 0) {
            integer(value);
        } else {
            bigNumber(Bytes.of(Long.toUnsignedString(value)));
        }
    }

    public abstract void bulk(byte[] array, int offset, int length);

    public abstract void nil();

    public abstract void nilArray();

    public abstract void real(double value);

    public abstract void bool(boolean value);

    public abstract void bigNumber(Bytes digits);

    /** Text with a three-letter format, such as {@code txt}. */
    public abstract void verbatim(String format, Bytes text);

    public abstract void begin(Aggregate type, long size);

    /** Opens an aggregate whose size is not known yet. Give the result to {@link #finish}; they nest. */
    public abstract int defer();

    public abstract void finish(int deferred, Aggregate type, long size);

    /** A position to which {@link #rollBack} can return. */
    public abstract int mark();

    /** After errors were written: whether the value at {@code mark} is one, rather than an aggregate that holds them. */
    public boolean isErrorAt(int mark) {
        return true;
    }

    /** Drops what was written since {@code mark}. */
    public abstract void rollBack(int mark);

    /** Whether the reply has outgrown its limit and is being dropped. A loop that a client can make endless checks it. */
    public abstract boolean isAbandoned();

    /** Whether all that was written has fitted, and that many more bytes will. */
    public abstract boolean hasRoomFor(long bytes);

    /** Whether the running command's reply did not fit. The caller must then {@link #rollBack} or {@link #abandon}. */
    public boolean hasOverflowed() {
        return false;
    }

    /** Drops the whole reply, and all that follows. */
    public void abandon() {}

    public final void array(long size) {
        begin(Aggregate.ARRAY, size);
    }

    public final void map(long pairs) {
        begin(Aggregate.MAP, pairs);
    }

    public final void set(long size) {
        begin(Aggregate.SET, size);
    }

    public final void finishArray(int deferred, long size) {
        finish(deferred, Aggregate.ARRAY, size);
    }

    /** An array of pairs: nested under RESP3, flat under RESP2. Call {@link #pair} before each. */
    public final void pairs(long count) {
        array(resp3() ? count : count * 2);
    }

    public final void pair() {
        if (resp3()) {
            array(2);
        }
    }

    /** The integer 1 or 0. */
    public final void integer(boolean value) {
        integer(value ? 1 : 0);
    }

    public final void bulk(Bytes value) {
        bulk(value.array(), value.offset(), value.length());
    }

    public final void bulk(String text) {
        bulk(Bytes.of(text));
    }

    public final void bulkOrNil(@Nullable Bytes value) {
        if (value == null) {
            nil();
        } else {
            bulk(value);
        }
    }

    public final void bulks(Collection<String> texts) {
        array(texts.size());
        texts.forEach(this::bulk);
    }

    public final void text(String text) {
        verbatim("txt", Bytes.of(text));
    }
}
