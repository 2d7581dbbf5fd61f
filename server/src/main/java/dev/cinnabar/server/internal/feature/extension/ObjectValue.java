package dev.cinnabar.server.internal.feature.extension;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.storage.store.LargeValue;
import java.lang.ref.Cleaner;

/** An extension's value that is kept as an object. */
final class ObjectValue<V> extends LargeValue {
    /** This object, and its place in the database's list. */
    private static final int OWN_BYTES = 48;

    final StoredType<V> type;
    final V value;

    /** Its thread starts only once a value needs closing. */
    private static final class Closer {
        static final Cleaner CLEANER = Cleaner.create();
    }

    ObjectValue(StoredType<V> type, V value) {
        this.type = type;
        this.value = value;
        if (value instanceof AutoCloseable resource) {
            closeAfter(this, resource);
        }
    }

    /** A flush or a failed load drops values without visiting them, and a snapshot may still read them. So they are closed once collected. */
    private static void closeAfter(Object holder, AutoCloseable resource) {
        Closer.CLEANER.register(holder, () -> {
            try {
                resource.close();
            } catch (Exception e) {
                System.getLogger(ObjectValue.class.getName())
                        .log(System.Logger.Level.WARNING, "Cannot close a value", e);
            }
        });
    }

    @Override
    public long size() {
        return 1;
    }

    @Override
    public long bytes() {
        return OWN_BYTES + type.definition.bytes(value);
    }

    @Override
    public LargeValue copy() {
        return new ObjectValue<>(type, requireNonNull(Guard.get(() -> type.definition.copy(value))));
    }

    @Override
    public String encoding() {
        return "raw";
    }
}
