package dev.cinnabar.server.internal.probabilistic;

import dev.cinnabar.server.extension.DataType;
import dev.cinnabar.server.extension.ValueOutput;
import java.util.function.BooleanSupplier;

/**
 * A type whose values are cheap to copy, so a snapshot takes a copy, and writes its {@link Items} in steps while the
 * original changes.
 */
abstract class ListedType<V> implements DataType<V> {
    private final String name;
    private final int version;

    ListedType(String name, int version) {
        this.name = name;
        this.version = version;
    }

    abstract void list(V value, Items items);

    @Override
    public final String name() {
        return name;
    }

    @Override
    public final int version() {
        return version;
    }

    @Override
    public final void write(V value, ValueOutput out) {
        Items items = new Items(out);
        list(value, items);
        for (boolean complete = false; !complete; ) {
            complete = items.writeSome();
        }
    }

    @Override
    public final BooleanSupplier freeze(V value, ValueOutput out) {
        Items items = new Items(out);
        list(copy(value), items);
        return items::writeSome;
    }
}
