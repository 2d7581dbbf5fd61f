package dev.cinnabar.server.internal.command.array;

import static dev.cinnabar.server.internal.engine.Flag.DENYOOM;
import static dev.cinnabar.server.internal.engine.Flag.FAST;
import static dev.cinnabar.server.internal.engine.Flag.WRITE;
import static dev.cinnabar.server.internal.engine.KeyAccess.DELETES;
import static dev.cinnabar.server.internal.engine.KeyAccess.UPDATES;

import dev.cinnabar.server.internal.base.bytes.Numbers;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.command.core.PartialWrites;
import dev.cinnabar.server.internal.engine.Category;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.rdb.Rdb;
import dev.cinnabar.server.internal.rdb.RdbCode;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.KeyEvent;
import dev.cinnabar.server.internal.storage.store.ValueType;
import org.jspecify.annotations.Nullable;

/** The commands that change an array. It also defines those that read one. */
public final class ArrayCommands implements CommandFamily {
    private static final KeyEvent SET = KeyEvent.Kind.ARRAY.event("arset");
    private static final KeyEvent SET_MANY = KeyEvent.Kind.ARRAY.event("armset");
    private static final KeyEvent INSERT = KeyEvent.Kind.ARRAY.event("arinsert");
    private static final KeyEvent RING = KeyEvent.Kind.ARRAY.event("arring");
    private static final KeyEvent SEEK = KeyEvent.Kind.ARRAY.event("arseek");
    private static final KeyEvent DELETE = KeyEvent.Kind.ARRAY.event("ardel");
    private static final KeyEvent DELETE_RANGE = KeyEvent.Kind.ARRAY.event("ardelrange");

    private static final CommandException BAD_SIZE = Errors.of("invalid size");

    public ArrayCommands(Rdb rdb) {
        ArrayCodec codec = new ArrayCodec();
        rdb.addReader(codec, RdbCode.ARRAY);
        rdb.addWriter(entry -> entry.is(ValueType.ARRAY), codec);
    }

    @Override
    public void define(CommandTable table) {
        table.group("array", Category.ARRAY);
        table.add("arset", -4, "Sets elements from an index on")
                .usage("<key> <index:int> <value> ...")
                .flags(WRITE, DENYOOM, FAST)
                .key(UPDATES)
                .run(ArrayCommands::set);
        table.add("armset", -4, "Sets elements at any indexes")
                .usage("<key> (<index:int> <value>) ...")
                .flags(WRITE, DENYOOM, FAST)
                .key(UPDATES)
                .run(ArrayCommands::setMany);
        table.add("arinsert", -3, "Sets elements at the cursor, and moves it on")
                .usage("<key> <value> ...")
                .flags(WRITE, DENYOOM, FAST)
                .key(UPDATES)
                .run(ArrayCommands::insert);
        table.add("arring", -4, "Adds elements to a ring, in place of the oldest")
                .usage("<key> <size:int> <value> ...")
                .flags(WRITE, DENYOOM)
                .key(UPDATES)
                .run(ArrayCommands::ring);
        table.add("arseek", 3, "Moves the cursor of ARINSERT and ARRING")
                .usage("<key> <index:int>")
                .flags(WRITE, FAST)
                .key(UPDATES)
                .run(ArrayCommands::seek);
        table.add("ardel", -3, "Deletes elements")
                .usage("<key> <index:int> ...")
                .flags(WRITE, FAST)
                .key(DELETES)
                .run((client, args, reply) -> delete(client, args, reply, 1, DELETE));
        table.add("ardelrange", -4, "Deletes the elements in ranges")
                .usage("<key> (<start:int> <end:int>) ...")
                .flags(WRITE)
                .key(DELETES)
                .run((client, args, reply) -> delete(client, args, reply, 2, DELETE_RANGE));
        ArrayReadCommands.define(table);
    }

    /** The key's array, made if {@code found} is null, and ready to be given the values from {@code firstValue} on. */
    private static Entry open(Session client, Args args, @Nullable Entry found, int firstValue) {
        PartialWrites.prevent(client, args, firstValue + 1);
        if (found == null) { // Valkey cannot sync while an array exists, so it meets no other write to one
            client.engine().mixedReplication().unknownToValkey("an array");
        }
        Entry entry = found == null ? ArrayValue.create(client.db(), args.at(1)) : found;
        entry.edit();
        return entry;
    }

    /** Reports a change also when a write has stopped halfway, so that the log and the replicas start again from a snapshot. */
    private static void report(Entry entry, KeyEvent event, long changes) {
        if (changes > 0) {
            entry.changed(event, changes);
        }
    }

    private static @Nullable Entry find(Session client, Args args) {
        return client.db().write(args.at(1), ValueType.ARRAY);
    }

    private static boolean overflows(long first, int values) {
        return first == ArrayValue.EXHAUSTED || Long.compareUnsigned(values - 1L, IndexTree.MAX_INDEX - first) > 0;
    }

    private static void set(Session client, Args args, Reply reply) {
        long first = Indexes.at(args, 2);
        if (overflows(first, args.count() - 3)) {
            throw Errors.of("array index overflow");
        }
        Entry entry = open(client, args, find(client, args), 3);
        IndexTree elements = ArrayValue.of(entry).elements;
        int added = 0;
        int done = 0;
        try {
            for (; 3 + done < args.count(); done++) {
                added += elements.put(first + done, args.at(3 + done)) ? 1 : 0;
            }
        } finally {
            report(entry, SET, done);
        }
        reply.integer(added);
    }

    private static void setMany(Session client, Args args, Reply reply) {
        if (args.count() % 2 != 0) {
            throw Errors.wrongArity("armset");
        }
        long[] indexes = Indexes.all(args, 2, 2);
        Entry entry = open(client, args, find(client, args), 3);
        IndexTree elements = ArrayValue.of(entry).elements;
        int added = 0;
        int done = 0;
        try {
            for (; done < indexes.length; done++) {
                added += elements.put(indexes[done], args.at(3 + 2 * done)) ? 1 : 0;
            }
        } finally {
            report(entry, SET_MANY, done);
        }
        reply.integer(added);
    }

    private static void insert(Session client, Args args, Reply reply) {
        Entry found = find(client, args);
        if (found != null && overflows(ArrayValue.of(found).next, args.count() - 2)) {
            throw Errors.of("insert index overflow");
        }
        Entry entry = open(client, args, found, 2);
        ArrayValue array = ArrayValue.of(entry);
        int done = 0;
        try {
            for (; 2 + done < args.count(); done++) {
                array.elements.put(array.next, args.at(2 + done));
                array.next++;
            }
        } finally {
            report(entry, INSERT, done);
        }
        reply.unsigned(array.next - 1);
    }

    private static void ring(Session client, Args args, Reply reply) {
        long size = Numbers.parse(args.at(2), BAD_SIZE);
        if (size <= 0) {
            throw Errors.of("size must be positive");
        }
        Entry entry = open(client, args, find(client, args), 3);
        ArrayValue array = ArrayValue.of(entry);
        int changes = 0;
        try {
            if (array.needsResizing(size)) {
                array.resize(size);
                changes++;
            }
            for (int at = 3; at < args.count(); at++) {
                long index = Long.remainderUnsigned(array.next, size);
                array.elements.put(index, args.at(at));
                array.next = index + 1;
                changes++;
            }
        } finally {
            report(entry, RING, changes);
        }
        reply.integer(array.next - 1);
    }

    private static void seek(Session client, Args args, Reply reply) {
        long next = Indexes.cursorAt(args, 2);
        Entry entry = find(client, args);
        if (entry != null) {
            entry.edit();
            ArrayValue.of(entry).next = next;
            entry.changed(SEEK);
        }
        reply.integer(entry != null);
    }

    /** Each range is named by {@code words} arguments, in either order. */
    private static void delete(Session client, Args args, Reply reply, int words, KeyEvent event) {
        if (args.count() % words != 0) {
            throw Errors.wrongArity("ardelrange");
        }
        long[] ends = Indexes.all(args, 2, 1);
        Entry entry = find(client, args);
        if (entry == null) {
            reply.integer(0);
            return;
        }
        entry.edit();
        IndexTree elements = ArrayValue.of(entry).elements;
        long before = elements.size();
        try {
            for (int i = 0; i < ends.length; i += words) {
                elements.remove(Indexes.min(ends[i], ends[i + words - 1]), Indexes.max(ends[i], ends[i + words - 1]));
            }
        } finally {
            report(entry, event, before - elements.size());
        }
        reply.integer(before - elements.size());
    }
}
