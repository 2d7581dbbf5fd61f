package dev.cinnabar.server.internal.feature.extension;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.extension.DataType;
import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.rdb.Rdb;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.Keyspace;
import dev.cinnabar.server.internal.storage.store.ValueType;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The data types of a server's extensions. They share {@link ValueType#EXTENSION}, and each has a number of its own. */
final class Types implements Keyspace.ExtensionTypes {
    private static final int MAX_TYPES = 256;

    private final Rdb rdb;
    private final CommandTable commands;
    private StoredType<?>[] byNumber = {};

    Types(Engine engine, Rdb rdb) {
        this.rdb = rdb;
        commands = engine.commands();
        engine.keyspace().setExtensionTypes(this);
        rdb.beforeUnknownModuleType(this::declareAll);
    }

    /** A type may be declared lazily, with its commands. */
    private void declareAll() {
        commands.all();
    }

    void add(DataType<?> definition) {
        if (byNumber.length == MAX_TYPES) {
            throw new IllegalArgumentException("a server can have only " + MAX_TYPES + " types of extensions");
        }
        StoredType<?> type = new StoredType<>(definition, byNumber.length);
        rdb.addModuleReader(definition.name(), type);
        rdb.addWriter(entry -> of(entry) == type, type);
        byNumber = Arrays.copyOf(byNumber, byNumber.length + 1);
        byNumber[byNumber.length - 1] = type;
    }

    /** Null if the key has one of the server's own types. */
    @Nullable
    StoredType<?> of(Entry entry) {
        if (!entry.is(ValueType.EXTENSION)) {
            return null;
        }
        return entry.large() instanceof ObjectValue<?> object
                ? object.type
                : byNumber[entry.array()[entry.offset()] & 0xFF];
    }

    StoredType<?> of(DataType<?> definition) {
        for (StoredType<?> type : byNumber) {
            if (type.definition == definition) {
                return type;
            }
        }
        throw new IllegalArgumentException("the type '" + definition.name() + "' has not been declared");
    }

    @Override
    public String labelOf(Entry entry) {
        return requireNonNull(of(entry)).definition.label();
    }

    @Override
    public List<String> labels() {
        declareAll();
        return Arrays.stream(byNumber).map(type -> type.definition.label()).toList();
    }

    /** Records a key's value, or its absence, in place of the running command. */
    void journalValue(Session client, Bytes key) {
        Entry entry = client.db().inspect(key);
        if (entry == null) {
            client.journalAsDeletion(key);
        } else {
            Bytes deadline = Bytes.of(entry.expires() ? entry.expiresAt() : 0);
            client.journalAs("RESTORE", key, deadline, rdb.dump(entry), Bytes.of("REPLACE"), Bytes.of("ABSTTL"));
        }
    }
}
