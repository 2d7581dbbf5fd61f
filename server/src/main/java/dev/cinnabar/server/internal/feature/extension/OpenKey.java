package dev.cinnabar.server.internal.feature.extension;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.extension.DataType;
import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.storage.store.Database;
import dev.cinnabar.server.internal.storage.store.Entry;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A key that an extension's command has looked up, with the change that is still to be stored and reported. */
final class OpenKey {
    private @Nullable Bytes name;

    @Nullable
    Entry entry;

    /** Null if the key is absent or has none of the extensions' types. */
    @Nullable
    StoredType<?> type;

    /** Whether the handler has been given the stored value to change. */
    boolean edited;

    boolean changed;

    private @Nullable Object value;
    private @Nullable Object editedValue;
    private @Nullable String event;
    private @Nullable List<String> earlierEvents;

    void open(Bytes key, @Nullable Entry found, Types types) {
        name = key;
        entry = found;
        type = found == null ? null : types.of(found);
    }

    boolean isOpen() {
        return name != null;
    }

    /** Readies it for another command, and keeps no value alive meanwhile. */
    void close() {
        name = null;
        entry = null;
        value = null;
        editedValue = null;
        event = null;
        earlierEvents = null;
        edited = false;
        changed = false;
    }

    Bytes name() {
        return requireNonNull(name);
    }

    /** A quick test that may miss another view of the same name. */
    @SuppressWarnings("ReferenceEquality")
    boolean isFor(Bytes view) {
        return name == view;
    }

    boolean exists() {
        return entry != null || value != null;
    }

    @SuppressWarnings("unchecked") // The value was stored under this very type.
    <V> @Nullable V value(DataType<V> wanted) {
        if (type == null || type.definition != wanted) {
            if (exists()) {
                throw Errors.WRONG_TYPE;
            }
            return null;
        }
        if (value == null) {
            value = type.valueOf(requireNonNull(entry));
        }
        return (V) value;
    }

    void edit() {
        if (!changed) {
            requireNonNull(entry).edit();
            edited = true;
            editedValue = value;
        }
    }

    void replace(StoredType<?> newType, Object newValue) {
        if (exists() && type != newType) {
            throw Errors.WRONG_TYPE;
        }
        type = newType;
        value = newValue;
    }

    void noteChange(@Nullable String newEvent) {
        changed = true;
        if (newEvent != null && !newEvent.equals(event)) {
            if (event != null) {
                earlierEvents = earlierEvents == null ? new ArrayList<>() : earlierEvents;
                earlierEvents.add(event);
            }
            event = newEvent;
        }
    }

    /** Stores the value, and reports the change. */
    void commit(Database database) {
        StoredType<?> stored = requireNonNull(type);
        Entry result = stored.store(database, entry, name(), requireNonNull(value));
        entry = result;
        changed = false;
        edited = false;
        if (earlierEvents != null) {
            earlierEvents.forEach(earlier -> database.announce(name(), stored.event(earlier)));
        }
        result.changed(event == null || !database.keyspace().hasListeners() ? null : stored.event(event), 1);
    }

    /** Gives up a value that was to replace one which had been edited. */
    void keepEditedValue() {
        value = editedValue;
    }
}
