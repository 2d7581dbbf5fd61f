package dev.cinnabar.server.internal.feature.extension;

import dev.cinnabar.server.extension.Slice;
import dev.cinnabar.server.extension.ValueInput;
import dev.cinnabar.server.internal.base.bytes.Heap;
import dev.cinnabar.server.internal.rdb.RdbCode;
import dev.cinnabar.server.internal.rdb.RdbException;
import dev.cinnabar.server.internal.rdb.RdbInput;
import java.io.UncheckedIOException;
import java.util.Objects;
import java.util.function.Function;

/** Reads a module's items, each after the tag of its type. */
final class ModuleInput implements ValueInput {
    private final RdbInput in;
    private final String name;

    private ModuleInput(RdbInput in, String name) {
        this.in = in;
        this.name = name;
    }

    /** Reads the items and the closing tag. Whatever the extension throws, the data counts as damaged. */
    static <T> T read(RdbInput in, String name, int version, int latestVersion, Function<ValueInput, T> items) {
        if (version > latestVersion) {
            throw RdbException.unsupported("version " + version + " of the module type '" + name + "'");
        }
        ModuleInput input = new ModuleInput(in, name);
        try {
            T result = Guard.get(() -> items.apply(input));
            input.tagged(RdbCode.MODULE_END);
            return result;
        } catch (RdbException | UncheckedIOException e) {
            throw e;
        } catch (RuntimeException e) {
            throw input.damaged(Objects.requireNonNullElse(e.getMessage(), e.toString()));
        }
    }

    private RdbException damaged(String problem) {
        return new RdbException("damaged data of the module type '" + name + "': " + problem);
    }

    private RdbInput tagged(int tag) {
        check(in.readLength() == tag, "an item is not of the expected type");
        return in;
    }

    @Override
    public long readLong() {
        return tagged(RdbCode.MODULE_UNSIGNED).readLength();
    }

    @Override
    public float readFloat() {
        return Float.intBitsToFloat(tagged(RdbCode.MODULE_FLOAT).readInt());
    }

    @Override
    public double readDouble() {
        return tagged(RdbCode.MODULE_DOUBLE).readDouble();
    }

    @Override
    public Slice readString() {
        return tagged(RdbCode.MODULE_STRING).readString();
    }

    @Override
    public void check(boolean condition, String problem) {
        if (!condition) {
            throw damaged(problem);
        }
    }

    @Override
    public void reserve(long bytes) {
        Heap.require(bytes);
    }
}
