package dev.cinnabar.server.internal.probabilistic;

import dev.cinnabar.server.extension.Slice;
import org.jspecify.annotations.Nullable;

/**
 * A type whose values are only views of their {@link Pages}. So between commands a small value is just bytes in the
 * store.
 */
abstract class PagedType<V extends PagedType.Value> extends ListedType<V> {
    abstract static class Value {
        Pages data;

        Value(Pages data) {
            this.data = data;
        }
    }

    PagedType(String name, int version) {
        super(name, version);
    }

    abstract V view(Pages data);

    @Override
    public final long bytes(V value) {
        return value.data.footprint();
    }

    @Override
    public final V copy(V value) {
        return view(value.data.copy());
    }

    @Override
    public final @Nullable Slice pack(V value) {
        return value.data.packed();
    }

    @Override
    public final V unpack(Slice bytes) {
        return view(new Pages(bytes));
    }
}
