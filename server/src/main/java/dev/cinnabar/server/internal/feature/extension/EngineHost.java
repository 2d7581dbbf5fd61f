package dev.cinnabar.server.internal.feature.extension;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.extension.DataType;
import dev.cinnabar.server.extension.Host;
import dev.cinnabar.server.extension.Slice;
import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.MemoryBudget;
import dev.cinnabar.server.internal.base.config.ConfigException;
import dev.cinnabar.server.internal.base.config.Dialect;
import dev.cinnabar.server.internal.base.config.Setting;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.engine.Command;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Gate;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.storage.store.Database;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.KeyListener;
import dev.cinnabar.server.internal.storage.store.Keyspace;
import dev.cinnabar.server.internal.storage.store.Table;
import dev.cinnabar.server.internal.storage.store.ValueType;
import dev.cinnabar.server.internal.storage.value.Cursor;
import dev.cinnabar.server.internal.storage.value.HashValue;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The server, as its extensions see it. They share one instance. */
final class EngineHost implements Host, Gate {
    private final Engine engine;
    private final Keyspace keyspace;
    private final Types types;
    private final IdentityHashMap<KeyObserver, KeyListener> listeners = new IdentityHashMap<>();

    private final Map<Session, Set<Object>> paused = new HashMap<>();

    EngineHost(Engine engine, Types types) {
        this.engine = engine;
        this.types = types;
        keyspace = engine.keyspace();
    }

    @Override
    public void execute(Runnable task) {
        requireNonNull(task);
        engine.scheduler().post(() -> Guard.run(task));
    }

    @Override
    public long now() {
        return keyspace.now();
    }

    @Override
    public int databaseCount() {
        return keyspace.databaseCount();
    }

    @Override
    public long keyCount(int database) {
        return keyspace.database(database).size();
    }

    @Override
    public @Nullable StoredKey find(int database, Slice key) {
        Entry entry = keyspace.database(database).inspect(Bytes.view(key));
        return entry == null || !isAlive(entry) ? null : new Found(entry);
    }

    private boolean isAlive(Entry entry) {
        return keyspace.expiry() == Keyspace.Expiry.IGNORE
                || (entry.expiresAt() >= now()
                        && (entry.fieldsDueAt() >= now()
                                || new HashValue(entry).cursor().next()));
    }

    @Override
    public long scan(int database, long cursor, int count, Consumer<StoredKey> visitor) {
        int next = keyspace.database(database).inspect(Math.toIntExact(cursor), count, entry -> {
            if (isAlive(entry)) {
                visitor.accept(new Found(entry));
            }
        });
        return next == Table.END ? 0 : next;
    }

    @Override
    public void observe(KeyObserver observer, boolean on) {
        KeyListener listener = on ? listeners.computeIfAbsent(observer, Listener::new) : listeners.remove(observer);
        if (listener != null) {
            keyspace.listen(listener, on);
        }
    }

    @Override
    public @Nullable Runnable pauseWriter() {
        Session client = engine.dispatcher().currentSession();
        if (client == null || client.isTrusted()) {
            return null;
        }
        Object reason = new Object();
        paused.computeIfAbsent(client, unused -> new HashSet<>()).add(reason);
        engine.admission().setGate(Gate.Stage.EXTENSIONS, this);
        return () -> {
            Set<Object> reasons = paused.get(client);
            if (reasons != null && reasons.remove(reason) && reasons.isEmpty()) {
                paused.remove(client);
                engine.admission().setGate(Gate.Stage.EXTENSIONS, paused.isEmpty() ? null : this);
                engine.waits().resumePostponed();
            }
        };
    }

    @Override
    public void check(Session session, Command command, Args args, int flags) {
        if (paused.containsKey(session)) {
            engine.waits().postpone(session);
        }
    }

    @Override
    public long maxMemory() {
        return engine.config().shared().maxMemory.get();
    }

    /** The margin is for the work that the last accepted writes have left. */
    @Override
    public boolean isHeapFull(long uncountedBytes) {
        long share = engine.memory().limit(MemoryBudget.Share.DATA);
        return keyspace.usedBytes() + uncountedBytes > share + share / 8;
    }

    @Override
    public boolean presentsAsRedis() {
        return engine.config().dialect() == Dialect.REDIS;
    }

    @Override
    public void configure(String name, String value) {
        Setting<?> setting = engine.config().find(name);
        if (setting == null || setting.has(Setting.Trait.IMMUTABLE) || setting.has(Setting.Trait.PROTECTED)) {
            throw Errors.of("there is no setting '" + name + "' that can be changed");
        }
        try {
            engine.config().change(Map.of(name, value));
        } catch (ConfigException e) {
            throw Errors.of(requireNonNull(e.getMessage()));
        }
    }

    @Override
    public void warn(String message, @Nullable Throwable cause) {
        if (cause == null) {
            engine.log().warning(message);
        } else {
            engine.log().failure(message, cause);
        }
    }

    /** It runs in the middle of a write, which must finish whatever the observer does. */
    private final class Listener implements KeyListener {
        private final KeyObserver observer;

        Listener(KeyObserver observer) {
            this.observer = observer;
        }

        @Override
        public void modified(int database, Bytes key) {
            try {
                observer.changed(database, key);
            } catch (RuntimeException | Error e) {
                warn("An extension's observer has failed", e);
            }
        }

        @Override
        public void replaced(int database, Database before, Database after) {
            tell(() -> observer.replaced(database));
        }

        @Override
        public void flushed(int database) {
            tell(() -> observer.flushed(database));
        }

        private void tell(Runnable news) {
            try {
                news.run();
            } catch (RuntimeException | Error e) {
                warn("An extension's observer has failed", e);
            }
        }
    }

    private final class Found implements StoredKey {
        private final Entry entry;

        Found(Entry entry) {
            this.entry = entry;
        }

        @Override
        public Slice name() {
            return entry.key();
        }

        @Override
        public long expiresAt() {
            return entry.expiresAt();
        }

        @Override
        @SuppressWarnings("unchecked") // The value was stored under this very type.
        public <V> @Nullable V value(DataType<V> type) {
            StoredType<?> found = types.of(entry);
            return found != null && found.definition == type ? (V) found.valueOf(entry) : null;
        }

        @Override
        public boolean isHash() {
            return entry.is(ValueType.HASH);
        }

        @Override
        public @Nullable Slice field(Slice name) {
            return isHash() ? new HashValue(entry).get(Bytes.view(name)) : null;
        }

        @Override
        public void forEachField(BiConsumer<Slice, Slice> visitor) {
            if (isHash()) {
                for (Cursor cursor = new HashValue(entry).cursor(); cursor.next(); ) {
                    visitor.accept(cursor.member(), cursor.value());
                }
            }
        }

        @Override
        public long fieldsExpireAt() {
            return entry.fieldsDueAt();
        }
    }
}
