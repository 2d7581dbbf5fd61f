package dev.cinnabar.server.internal.command.core;

import static dev.cinnabar.server.internal.engine.Flag.DENYOOM;
import static dev.cinnabar.server.internal.engine.Flag.FAST;
import static dev.cinnabar.server.internal.engine.Flag.QUICK;
import static dev.cinnabar.server.internal.engine.Flag.READONLY;
import static dev.cinnabar.server.internal.engine.Flag.WRITE;
import static dev.cinnabar.server.internal.engine.KeyAccess.DELETES;
import static dev.cinnabar.server.internal.engine.KeyAccess.INSERTS;
import static dev.cinnabar.server.internal.engine.KeyAccess.INSPECTS;
import static dev.cinnabar.server.internal.engine.KeyAccess.READS;
import static dev.cinnabar.server.internal.engine.KeyAccess.READS_AND_UPDATES;
import static dev.cinnabar.server.internal.engine.KeyAccess.UPDATES;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Numbers;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.Category;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.engine.Tip;
import dev.cinnabar.server.internal.storage.store.KeyEvent;
import dev.cinnabar.server.internal.storage.store.Table;
import dev.cinnabar.server.internal.storage.store.ValueType;
import dev.cinnabar.server.internal.storage.value.Cursor;
import dev.cinnabar.server.internal.storage.value.HashValue;
import org.jspecify.annotations.Nullable;

/** Hashes. */
public final class HashCommands implements CommandFamily {
    private static final KeyEvent SET = KeyEvent.Kind.HASH.event("hset");
    public static final KeyEvent DELETE = KeyEvent.Kind.HASH.event("hdel");
    private static final KeyEvent INCREMENT = KeyEvent.Kind.HASH.event("hincrby");
    private static final KeyEvent INCREMENT_FLOAT = KeyEvent.Kind.HASH.event("hincrbyfloat");
    private static final CommandException NOT_AN_INTEGER = Errors.of("hash value is not an integer");
    private static final CommandException NOT_A_FLOAT = Errors.of("hash value is not a float");

    @Override
    public void define(CommandTable table) {
        table.group("hash", Category.HASH);
        table.add("hset", -4, "Sets fields")
                .usage("<key> (<field> <value>) ...")
                .flags(WRITE, DENYOOM, FAST)
                .key(UPDATES)
                .member(2)
                .run((client, args, reply) -> reply.integer(set(client, args, "hset")));
        table.add("hmset", -4, "Sets fields, and answers OK")
                .usage("<key> (<field> <value>) ...")
                .flags(WRITE, DENYOOM, FAST)
                .key(UPDATES)
                .member(2)
                .run((client, args, reply) -> {
                    set(client, args, "hmset");
                    reply.ok();
                });
        table.add("hsetnx", 4, "Sets a field if it is absent")
                .usage("<key> <field> <value>")
                .flags(WRITE, DENYOOM, FAST)
                .key(INSERTS)
                .member(2)
                .run(HashCommands::setIfAbsent);
        table.add("hget", 3, "Returns a field's value")
                .usage("<key> <field>")
                .flags(READONLY, FAST)
                .key(READS)
                .member(2)
                .run((client, args, reply) -> reply.bulkOrNil(get(read(client, args), args.at(2))));
        table.add("hmget", -3, "Returns several fields' values")
                .usage("<key> <field> ...")
                .flags(READONLY, FAST)
                .key(READS)
                .member(2)
                .run(HashCommands::multiGet);
        table.add("hgetall", 2, "Returns all fields and values")
                .usage("<key>")
                .tips(Tip.NONDETERMINISTIC_ORDER)
                .flags(READONLY, QUICK)
                .key(READS)
                .run((client, args, reply) -> all(client, args, reply, true, true));
        table.add("hkeys", 2, "Returns all fields")
                .usage("<key>")
                .tips(Tip.NONDETERMINISTIC_ORDER)
                .flags(READONLY, QUICK)
                .key(READS)
                .run((client, args, reply) -> all(client, args, reply, true, false));
        table.add("hvals", 2, "Returns all values")
                .usage("<key>")
                .tips(Tip.NONDETERMINISTIC_ORDER)
                .flags(READONLY, QUICK)
                .key(READS)
                .run((client, args, reply) -> all(client, args, reply, false, true));
        table.add("hdel", -3, "Deletes fields")
                .usage("<key> <field> ...")
                .flags(WRITE, FAST)
                .key(DELETES)
                .member(2)
                .run(MemberHandlers.remove(ValueType.HASH, DELETE));
        table.add("hlen", 2, "Counts the fields")
                .usage("<key>")
                .flags(READONLY, FAST)
                .key(INSPECTS)
                .run(MemberHandlers.size(ValueType.HASH));
        table.add("hexists", 3, "Says whether a field exists")
                .usage("<key> <field>")
                .flags(READONLY, FAST)
                .key(INSPECTS)
                .member(2)
                .run(MemberHandlers.contains(ValueType.HASH));
        table.add("hstrlen", 3, "Returns the length of a field's value")
                .usage("<key> <field>")
                .flags(READONLY, FAST)
                .key(INSPECTS)
                .member(2)
                .run((client, args, reply) -> {
                    Bytes value = get(read(client, args), args.at(2));
                    reply.integer(value == null ? 0 : value.length());
                });
        table.add("hincrby", 4, "Adds to an integer field")
                .usage("<key> <field> <increment:int>")
                .flags(WRITE, DENYOOM, FAST)
                .key(READS_AND_UPDATES)
                .member(2)
                .run(HashCommands::add);
        table.add("hincrbyfloat", 4, "Adds to a decimal field")
                .usage("<key> <field> <increment:double>")
                .flags(WRITE, DENYOOM, FAST)
                .key(READS_AND_UPDATES)
                .member(2)
                .run(HashCommands::addDecimal);
        table.add("hrandfield", -2, "Returns random fields")
                .usage("<key> [<count:int> [WITHVALUES]]")
                .tips(Tip.NONDETERMINISTIC_OUTPUT)
                .flags(READONLY)
                .key(READS)
                .run(new RandomMembers(ValueType.HASH));
    }

    private static @Nullable HashValue read(Session client, Args args) {
        return HashValue.of(client.db().read(args.at(1), ValueType.HASH));
    }

    private static @Nullable Bytes get(@Nullable HashValue hash, Bytes field) {
        return hash == null ? null : hash.get(field);
    }

    private static int set(Session client, Args args, String name) {
        if (args.count() % 2 != 0) {
            throw Errors.wrongArity(name);
        }
        PartialWrites.prevent(client, args, 4);
        HashValue hash = HashValue.open(client.db(), args.at(1));
        hash.expect(args.count() / 2 - 1);
        int added = 0;
        int i = 2;
        try {
            for (; i < args.count(); i += 2) {
                added += hash.put(args.at(i), args.at(i + 1)) ? 1 : 0;
            }
        } finally {
            PartialWrites.reportIfStopped(client, args, 2, i, hash.entry(), SET);
        }
        hash.entry().changed(FieldEvents.about(client, SET, args, 2, args.count()), args.count() / 2 - 1L);
        return added;
    }

    private static void setIfAbsent(Session client, Args args, Reply reply) {
        HashValue hash = HashValue.open(client.db(), args.at(1));
        boolean absent = !hash.contains(args.at(2));
        if (absent) {
            hash.put(args.at(2), args.at(3));
            hash.entry().changed(FieldEvents.aboutOne(client, SET, args));
        }
        reply.integer(absent);
    }

    private static void multiGet(Session client, Args args, Reply reply) {
        HashValue hash = read(client, args);
        reply.array(args.count() - 2L);
        for (int i = 2; i < args.count(); i++) {
            reply.bulkOrNil(get(hash, args.at(i)));
        }
    }

    private static void all(Session client, Args args, Reply reply, boolean fields, boolean values) {
        HashValue hash = HashValue.of(client.db().readWhole(args.at(1), ValueType.HASH));
        reply.begin(fields && values ? Reply.Aggregate.MAP : Reply.Aggregate.ARRAY, hash == null ? 0 : hash.size());
        if (hash == null) {
            return;
        }
        for (Cursor cursor = hash.cursor(); cursor.next(); ) {
            if (fields) {
                reply.bulk(cursor.member());
            }
            if (values) {
                reply.bulk(cursor.value());
            }
        }
    }

    private static void add(Session client, Args args, Reply reply) {
        long increment = args.longAt(3);
        HashValue hash = HashValue.open(client.db(), args.at(1));
        Bytes current = hash.get(args.at(2));
        long value = CounterCommands.sum(current == null ? 0 : Numbers.parse(current, NOT_AN_INTEGER), increment);
        hash.put(args.at(2), Bytes.of(value), HashValue.KEEP);
        hash.entry().changed(FieldEvents.aboutOne(client, INCREMENT, args));
        reply.integer(value);
    }

    private static void addDecimal(Session client, Args args, Reply reply) {
        if (Decimals.parse(args.at(3), Errors.NOT_A_FLOAT) == null) {
            throw Errors.of("value is NaN or Infinity");
        }
        Bytes current = get(HashValue.of(client.db().write(args.at(1), ValueType.HASH)), args.at(2));
        Bytes result = Decimals.add(current, NOT_A_FLOAT, args.at(3));
        client.requireRoom(reply, Reply.FRAMING_BYTES + (long) result.length());
        HashValue hash = HashValue.open(client.db(), args.at(1));
        hash.put(args.at(2), result, HashValue.KEEP);
        hash.entry().changed(FieldEvents.aboutOne(client, INCREMENT_FLOAT, args));
        if (client.isJournalled() && hash.deadline(args.at(2)) != Table.NEVER) {
            Bytes at = Bytes.of(hash.deadline(args.at(2)));
            client.journalAs(
                    "HSETEX", args.at(1), Bytes.of("PXAT"), at, Bytes.of("FIELDS"), Bytes.of(1), args.at(2), result);
        } else {
            client.journalAs("HSET", args.at(1), args.at(2), result);
        }
        reply.bulk(result);
    }
}
