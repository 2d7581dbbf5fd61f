package dev.cinnabar.server.internal.feature.extension;

import dev.cinnabar.server.extension.Slice;
import dev.cinnabar.server.extension.ValueOutput;
import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.rdb.RdbCode;
import dev.cinnabar.server.internal.rdb.RdbOutput;
import java.util.function.Consumer;

/** Writes a module's items, each after the tag of its type. */
final class ModuleOutput implements ValueOutput {
    private static final int NAME_LENGTH = 9;
    private static final int MAX_VERSION = 1023;

    private final RdbOutput out;

    /** What a string that was begun still lacks. */
    private long owedBytes;

    ModuleOutput(RdbOutput out) {
        this.out = out;
    }

    static long id(String name, int version) {
        Installation.requireWord(name, "-_");
        if (name.length() != NAME_LENGTH || version < 0 || version > MAX_VERSION) {
            throw new IllegalArgumentException(
                    "the stored name '" + name + "' needs nine characters, and a version from 0 to " + MAX_VERSION);
        }
        return RdbCode.moduleId(name, version);
    }

    /** Writes the items and the closing tag. */
    static void write(RdbOutput out, Consumer<ValueOutput> items) {
        ModuleOutput output = new ModuleOutput(out);
        Guard.run(() -> items.accept(output));
        output.end();
    }

    void end() {
        tag(RdbCode.MODULE_END);
    }

    private RdbOutput tag(int tag) {
        if (owedBytes > 0) {
            throw new IllegalStateException("a string is shorter than was announced");
        }
        out.writeLength(tag);
        return out;
    }

    @Override
    public void writeLong(long value) {
        tag(RdbCode.MODULE_UNSIGNED).writeLength(value); // Redis gives signed numbers this tag too
    }

    @Override
    public void writeFloat(float value) {
        tag(RdbCode.MODULE_FLOAT);
        for (int shift = 0; shift < Integer.SIZE; shift += Byte.SIZE) {
            out.writeByte(Float.floatToRawIntBits(value) >>> shift);
        }
    }

    @Override
    public void writeDouble(double value) {
        tag(RdbCode.MODULE_DOUBLE).writeDouble(value);
    }

    @Override
    public void writeString(Slice bytes) {
        tag(RdbCode.MODULE_STRING).writeString(Bytes.view(bytes));
    }

    @Override
    public void beginString(long length) {
        if (length < 0) {
            throw new IllegalArgumentException("the length of a string is negative");
        }
        tag(RdbCode.MODULE_STRING).writeLength(length);
        owedBytes = length;
    }

    @Override
    public void append(Slice piece) {
        if (piece.length() > owedBytes) {
            throw new IllegalStateException("a string is longer than was announced");
        }
        owedBytes -= piece.length();
        out.writeRaw(Bytes.view(piece));
    }
}
