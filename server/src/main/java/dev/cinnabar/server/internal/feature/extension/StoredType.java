package dev.cinnabar.server.internal.feature.extension;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.extension.DataType;
import dev.cinnabar.server.extension.Slice;
import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.rdb.RdbCode;
import dev.cinnabar.server.internal.rdb.RdbInput;
import dev.cinnabar.server.internal.rdb.RdbOutput;
import dev.cinnabar.server.internal.rdb.ValueReader;
import dev.cinnabar.server.internal.rdb.ValueWriter;
import dev.cinnabar.server.internal.storage.store.Database;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.KeyEvent;
import dev.cinnabar.server.internal.storage.store.LargeValue;
import dev.cinnabar.server.internal.storage.store.Table;
import dev.cinnabar.server.internal.storage.store.ValueType;
import dev.cinnabar.server.internal.storage.value.Frozen;
import java.lang.ref.Reference;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** An extension's type in the store and in RDB. A key holds an {@link ObjectValue}, or the type's number and a packed value. */
final class StoredType<V> implements ValueReader, ValueWriter {
    final DataType<V> definition;
    private final byte number;
    private final long moduleId;
    private final KeyEvent.Kind eventKind;

    StoredType(DataType<V> definition, int number) {
        this.definition = definition;
        this.number = (byte) number;
        moduleId = ModuleOutput.id(definition.name(), definition.version());
        eventKind = kindOf(definition.eventClass());
    }

    private static KeyEvent.Kind kindOf(char letter) {
        for (KeyEvent.Kind kind : KeyEvent.Kind.values()) {
            if (kind.letter() == letter) {
                return kind;
            }
        }
        throw new IllegalArgumentException("'" + letter + "' is no class of keyspace notifications");
    }

    KeyEvent event(String name) {
        return eventKind.event(name);
    }

    @SuppressWarnings("unchecked") // The entry has this type.
    V valueOf(Entry entry) {
        LargeValue large = entry.large();
        return large != null
                ? ((ObjectValue<V>) large).value
                : definition.unpack(new Bytes(entry.array(), entry.offset() + 1, entry.length() - 1));
    }

    /** Makes the key hold the value, unless it does, and keeps its expiry time. The caller reports the change. */
    @SuppressWarnings("unchecked") // The value was given with this type.
    Entry store(Database database, @Nullable Entry existing, Bytes key, Object untyped) {
        V value = (V) untyped;
        Slice packed = definition.pack(value);
        if (packed != null) {
            return storePacked(database, existing, key, Bytes.view(packed));
        }
        if (existing != null && existing.large() instanceof ObjectValue<?> held && held.value == value) {
            return existing;
        }
        ObjectValue<V> object = new ObjectValue<>(this, value);
        object.bytes(); // if the extension throws here, the key is still whole
        Entry entry =
                existing == null ? database.create(key, ValueType.EXTENSION, Integer.BYTES, Table.NEVER) : existing;
        entry.setLarge(object);
        return entry;
    }

    private Entry storePacked(Database database, @Nullable Entry existing, Bytes key, Bytes packed) {
        Bytes source = packed;
        if (existing != null && packed.array() == existing.array()) {
            if (packed.offset() == existing.offset() + 1 && packed.length() == existing.length() - 1) {
                return existing;
            }
            source = packed.copy();
        }
        long expiresAt = existing == null ? Table.NEVER : existing.expiresAt();
        Entry entry = database.overwrite(existing, key, ValueType.EXTENSION, 1 + source.length(), expiresAt);
        entry.array()[entry.offset()] = number;
        source.copyTo(entry.array(), entry.offset() + 1);
        return entry;
    }

    @Override
    public Entry read(RdbInput in, int version, Database database, Bytes key) {
        return ModuleInput.read(
                in,
                definition.name(),
                version,
                definition.newestReadableVersion(),
                input -> store(database, null, key, requireNonNull(definition.read(input, version))));
    }

    @Override
    public int type(Entry entry) {
        return RdbCode.MODULE;
    }

    @Override
    public void write(Entry entry, RdbOutput out) {
        out.writeLength(moduleId);
        ModuleOutput.write(out, output -> definition.write(valueOf(entry), output));
    }

    @Override
    public Frozen freeze(Entry entry, RdbOutput out) {
        out.writeLength(moduleId);
        ModuleOutput output = new ModuleOutput(out);
        LargeValue holder = entry.large();
        BooleanSupplier steps = Guard.get(() -> definition.freeze(valueOf(entry), output));
        return count -> {
            try {
                boolean complete = Guard.get(steps::getAsBoolean);
                if (complete) {
                    output.end();
                }
                return complete;
            } finally {
                Reference.reachabilityFence(holder); // the value is not closed while it is being written
            }
        };
    }
}
