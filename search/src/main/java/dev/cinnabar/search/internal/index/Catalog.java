package dev.cinnabar.search.internal.index;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cinnabar.search.internal.base.Errors;
import dev.cinnabar.search.internal.base.Strings;
import dev.cinnabar.search.internal.schema.Schema;
import dev.cinnabar.server.extension.ErrorReply;
import dev.cinnabar.server.extension.Host;
import dev.cinnabar.server.extension.Slice;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One server's indexes, aliases, dictionaries and cursors. It observes the keys only while it holds anything. */
public final class Catalog implements Host.KeyObserver {
    private final Host host;
    private final Map<String, Index> indexes = new LinkedHashMap<>();
    private final Map<String, Index> aliases = new LinkedHashMap<>();
    private final Dictionaries dictionaries = new Dictionaries();
    private final Cursors cursors = new Cursors();
    private @Nullable Workers workers;

    public Catalog(Host host) {
        this.host = host;
    }

    /** Returns the index with a name or an alias. Clients look for "no such index" or, from older servers, "unknown index". */
    public Index get(String name) {
        Index index = indexes.getOrDefault(name, aliases.get(name));
        if (index == null) {
            throw noSuchIndex(name);
        }
        return index;
    }

    static ErrorReply noSuchIndex(String name) {
        return Errors.of(new String(Strings.bytes(name), UTF_8) + ": no such index");
    }

    public boolean hasIndex(String name) {
        return indexes.containsKey(name);
    }

    public Collection<Index> indexes() {
        return indexes.values();
    }

    /** Returns the indexes by their aliases, to read or change. */
    public Map<String, Index> aliases() {
        return aliases;
    }

    public Dictionaries dictionaries() {
        return dictionaries;
    }

    public Cursors cursors() {
        return cursors;
    }

    /** Creates an index, which with {@code scan} takes in the keys that exist. */
    public Index create(String name, Schema schema, boolean scan) {
        workers = workers == null ? new Workers() : workers;
        Index index = new Index(name, host, workers, this::uncountedBytes, schema, scan);
        indexes.put(name, index);
        observeIfUsed();
        host.execute(index.feed()::pump);
        return index;
    }

    public void drop(Index index) {
        indexes.remove(index.name());
        aliases.values().removeIf(index::equals);
        cursors.removeAll(index);
        index.drop();
    }

    /** To be called after a change to the dictionaries. */
    public void observeIfUsed() {
        host.observe(this, !indexes.isEmpty() || !dictionaries.names().isEmpty());
    }

    public void clear() {
        List.copyOf(indexes.values()).forEach(this::drop);
        dictionaries.clear();
    }

    /** Drops everything, and lets the threads end, for a server that stops. */
    public void close() {
        clear();
        if (workers != null) {
            workers.release();
            workers = null;
        }
    }

    @Override
    public void changed(int database, Slice key) {
        if (database == Feed.DATABASE) {
            String name = Strings.name(key);
            for (Index index : indexes.values()) {
                index.feed().changed(name);
            }
        }
    }

    @Override
    public void replaced(int database) {
        if (database == Feed.DATABASE) {
            indexes.values().forEach(index -> index.rebuild(index.schema()));
        }
    }

    /** As in Redis, a flush drops the indexes with the keys. */
    @Override
    public void flushed(int database) {
        if (database == Feed.DATABASE) {
            clear();
        }
    }

    public void tick() {
        if (indexes.isEmpty()) {
            observeIfUsed();
            return;
        }
        cursors.removeIdle(host.now());
        indexes.values().forEach(Index::tick);
    }

    private long uncountedBytes() {
        long bytes = 0;
        for (Index index : indexes.values()) {
            bytes += index.feed().uncountedBytes();
        }
        return bytes;
    }

    public long bytes() {
        long bytes = dictionaries.bytes() + cursors.bytes();
        if (!indexes.isEmpty()) {
            for (Index index : indexes.values()) {
                bytes += index.bytes();
            }
        }
        return bytes;
    }
}
