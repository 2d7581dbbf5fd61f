package dev.cinnabar.server.internal.command.hyperloglog;

import static dev.cinnabar.server.internal.engine.Flag.ADMIN;
import static dev.cinnabar.server.internal.engine.Flag.DENYOOM;
import static dev.cinnabar.server.internal.engine.Flag.FAST;
import static dev.cinnabar.server.internal.engine.Flag.MAY_REPLICATE;
import static dev.cinnabar.server.internal.engine.Flag.READONLY;
import static dev.cinnabar.server.internal.engine.Flag.WRITE;
import static dev.cinnabar.server.internal.engine.KeyAccess.INSERTS;
import static dev.cinnabar.server.internal.engine.KeyAccess.READS;
import static dev.cinnabar.server.internal.engine.KeyAccess.READS_AND_CACHES;
import static dev.cinnabar.server.internal.engine.KeyAccess.READS_AND_INSERTS;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.config.Config;
import dev.cinnabar.server.internal.base.config.Setting;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.Category;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.storage.store.Database;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.KeyEvent;
import dev.cinnabar.server.internal.storage.store.ValueType;
import org.jspecify.annotations.Nullable;

/** Counting distinct elements approximately. */
public final class HyperLogLogCommands implements CommandFamily {
    private static final KeyEvent ADD = KeyEvent.Kind.STRING.event("pfadd");

    private final Setting<Long> maxSparseBytes;
    private @Nullable Registers reused;

    public HyperLogLogCommands(Config config) {
        maxSparseBytes = config.memory("hll-sparse-max-bytes", 3000, 0, Long.MAX_VALUE);
    }

    @Override
    public void define(CommandTable table) {
        table.group("hyperloglog", Category.HYPERLOGLOG);
        table.add("pfadd", -2, "Adds elements to a HyperLogLog")
                .usage("<key> [<element> ...]")
                .flags(WRITE, DENYOOM, FAST)
                .key(INSERTS)
                .run(this::add);
        table.add("pfcount", -2, "Estimates the number of distinct elements in HyperLogLogs")
                .usage("<key> ...")
                .flags(READONLY, MAY_REPLICATE)
                .keys(1, -1, 1, READS_AND_CACHES)
                .run((client, args, reply) -> reply.integer(
                        args.count() == 2 ? count(client.db(), args.at(1)) : countUnion(client.db(), args)));
        table.add("pfmerge", -2, "Adds HyperLogLogs to another")
                .usage("<destination:key> [<source:key> ...]")
                .flags(WRITE, DENYOOM)
                .key(READS_AND_INSERTS)
                .keys(2, -1, 1, READS)
                .run(this::merge);
        table.add("pfdebug", 3, "Shows or changes how a HyperLogLog is stored")
                .usage("<subcommand> <key>")
                .flags(WRITE, DENYOOM, ADMIN)
                .key(2, READS_AND_CACHES)
                .run(Diagnostics::debug);
        table.add("pfselftest", 1, "Checks the HyperLogLog code").flags(ADMIN).run(Diagnostics::selfTest);
    }

    private void add(Session client, Args args, Reply reply) {
        Entry existing = client.db().write(args.at(1), ValueType.STRING);
        Entry entry = existing == null ? Counter.create(client.db(), args.at(1)) : existing;
        Counter counter = new Counter(entry);
        int changes = existing == null ? 1 : 0;
        // Keeps a copy to restore, because adding to the sparse form can fail after some elements are in: it may be
        // corrupt, or have no room to grow.
        Bytes before = existing != null && args.count() > 3 && !counter.isDense()
                ? entry.value().copy()
                : null;
        try {
            for (int i = 2; i < args.count(); i++) {
                changes += counter.add(args.at(i), maxSparseBytes.get()) ? 1 : 0;
            }
        } catch (CommandException | OutOfMemoryError e) {
            if (existing == null) {
                entry.remove();
            } else if (before != null) {
                int at = entry.splice(0, entry.length(), before.length());
                before.copyTo(entry.array(), at);
            }
            throw e;
        }
        if (changes > 0) {
            counter.forgetEstimate();
            entry.changed(ADD, changes);
        }
        reply.integer(changes > 0);
    }

    private long count(Database db, Bytes key) {
        Entry entry = db.read(key, ValueType.STRING);
        if (entry == null) {
            return 0;
        }
        Counter counter = new Counter(entry);
        if (counter.cachedEstimate() < 0) {
            counter.cacheEstimate(counter.addTo(emptyRegisters()).estimate());
            entry.changed(null, 1);
        }
        return counter.cachedEstimate();
    }

    private long countUnion(Database db, Args args) {
        Registers union = emptyRegisters();
        unite(db, args, union);
        return union.estimate();
    }

    /** Adds every key among the arguments to {@code union}, and says whether one of them is dense. */
    private static boolean unite(Database db, Args args, Registers union) {
        boolean dense = false;
        for (int i = 1; i < args.count(); i++) {
            Entry entry = db.read(args.at(i), ValueType.STRING);
            if (entry != null) {
                Counter counter = new Counter(entry);
                counter.addTo(union);
                dense |= counter.isDense();
            }
        }
        return dense;
    }

    private void merge(Session client, Args args, Reply reply) {
        Registers union = emptyRegisters();
        boolean dense = unite(client.db(), args, union);
        Entry existing = client.db().write(args.at(1));
        Entry entry = existing == null ? Counter.create(client.db(), args.at(1)) : existing;
        Counter counter = new Counter(entry);
        counter.store(union, dense ? 0 : Math.max(entry.length(), maxSparseBytes.get()));
        counter.forgetEstimate();
        entry.changed(ADD);
        reply.ok();
    }

    private Registers emptyRegisters() {
        if (reused == null) {
            reused = new Registers();
        }
        return reused.clear();
    }
}
