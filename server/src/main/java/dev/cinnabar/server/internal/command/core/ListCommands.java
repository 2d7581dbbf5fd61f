package dev.cinnabar.server.internal.command.core;

import static dev.cinnabar.server.internal.engine.Flag.DENYOOM;
import static dev.cinnabar.server.internal.engine.Flag.FAST;
import static dev.cinnabar.server.internal.engine.Flag.READONLY;
import static dev.cinnabar.server.internal.engine.Flag.WRITE;
import static dev.cinnabar.server.internal.engine.KeyAccess.DELETES;
import static dev.cinnabar.server.internal.engine.KeyAccess.INSERTS;
import static dev.cinnabar.server.internal.engine.KeyAccess.INSPECTS;
import static dev.cinnabar.server.internal.engine.KeyAccess.READS;
import static dev.cinnabar.server.internal.engine.KeyAccess.UPDATES;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.Category;
import dev.cinnabar.server.internal.engine.Command;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Flag;
import dev.cinnabar.server.internal.engine.KeyAccess;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.storage.store.KeyEvent;
import dev.cinnabar.server.internal.storage.store.LongList;
import dev.cinnabar.server.internal.storage.store.ValueType;
import dev.cinnabar.server.internal.storage.value.Cursor;
import dev.cinnabar.server.internal.storage.value.ListValue;
import org.jspecify.annotations.Nullable;

/** Lists, apart from popping. */
public final class ListCommands implements CommandFamily {
    private static final KeyEvent LEFT_PUSH = KeyEvent.Kind.LIST.event("lpush");
    private static final KeyEvent RIGHT_PUSH = KeyEvent.Kind.LIST.event("rpush");
    private static final KeyEvent SET = KeyEvent.Kind.LIST.event("lset");
    private static final KeyEvent INSERT = KeyEvent.Kind.LIST.event("linsert");
    private static final KeyEvent REMOVE = KeyEvent.Kind.LIST.event("lrem");
    private static final KeyEvent TRIM = KeyEvent.Kind.LIST.event("ltrim");

    @Override
    public void define(CommandTable table) {
        table.group("list", Category.LIST);
        push(table.add("lpush", -3, "Adds elements at the head").usage("<key> <element> ..."), true, true);
        push(table.add("rpush", -3, "Adds elements at the tail").usage("<key> <element> ..."), false, true);
        push(
                table.add("lpushx", -3, "Adds elements at the head of an existing list")
                        .usage("<key> <element> ..."),
                true,
                false);
        push(
                table.add("rpushx", -3, "Adds elements at the tail of an existing list")
                        .usage("<key> <element> ..."),
                false,
                false);
        table.add("llen", 2, "Counts the elements")
                .usage("<key>")
                .flags(READONLY, FAST)
                .key(INSPECTS)
                .run(MemberHandlers.size(ValueType.LIST));
        table.add("lrange", 4, "Returns a range of elements")
                .usage("<key> <start:int> <stop:int>")
                .flags(READONLY)
                .key(READS)
                .run(ListCommands::range);
        table.add("lindex", 3, "Returns the element at an index")
                .usage("<key> <index:int>")
                .flags(READONLY)
                .key(READS)
                .run(ListCommands::index);
        table.add("lset", 4, "Replaces the element at an index")
                .usage("<key> <index:int> <element>")
                .flags(WRITE, DENYOOM)
                .key(UPDATES)
                .run(ListCommands::set);
        table.add("linsert", 5, "Inserts an element beside another")
                .usage("<key> (BEFORE|AFTER) <pivot> <element>")
                .flags(WRITE, DENYOOM)
                .key(INSERTS)
                .run(ListCommands::insert);
        table.add("lrem", 4, "Removes elements by value")
                .usage("<key> <count:int> <element>")
                .flags(WRITE)
                .key(DELETES)
                .run(ListCommands::remove);
        table.add("ltrim", 4, "Keeps only a range of elements")
                .usage("<key> <start:int> <stop:int>")
                .flags(WRITE)
                .key(DELETES)
                .run(ListCommands::trim);
        table.add("lpos", -3, "Finds the indexes of an element")
                .usage("<key> <element> [RANK <rank:int>] [COUNT <count:int>] [MAXLEN <length:int>]")
                .flags(READONLY)
                .key(READS)
                .run(ListCommands::positions);
    }

    static KeyEvent pushEvent(boolean left) {
        return left ? LEFT_PUSH : RIGHT_PUSH;
    }

    static @Nullable ListValue write(Session client, Bytes key) {
        return ListValue.of(client.db().write(key, ValueType.LIST));
    }

    private static @Nullable ListValue read(Session client, Bytes key) {
        return ListValue.of(client.db().read(key, ValueType.LIST));
    }

    private static void push(Command command, boolean left, boolean creates) {
        command.flags(Flag.WRITE, Flag.DENYOOM, Flag.FAST)
                .key(KeyAccess.INSERTS)
                .run((client, args, reply) -> {
                    ListValue existing = write(client, args.at(1));
                    if (existing == null && !creates) {
                        reply.integer(0);
                        return;
                    }
                    PartialWrites.prevent(client, args, 3);
                    ListValue list = existing == null ? ListValue.create(client.db(), null, args.at(1)) : existing;
                    int i = 2;
                    try {
                        for (; i < args.count(); i++) {
                            list.push(left, args.at(i));
                        }
                    } finally {
                        PartialWrites.reportIfStopped(client, args, 2, i, list.entry(), pushEvent(left));
                    }
                    list.entry().changed(pushEvent(left), args.count() - 2L);
                    reply.integer(list.size());
                });
    }

    private static void range(Session client, Args args, Reply reply) {
        long start = args.longAt(2);
        long stop = args.longAt(3);
        ListValue list = read(client, args.at(1));
        Span span = Span.of(start, stop, list == null ? 0 : list.size());
        reply.array(span.size());
        if (list != null && span.size() > 0) {
            elements(list.cursorAt(span.from(), false), span.size(), reply);
        }
    }

    static void elements(Cursor cursor, long count, Reply reply) {
        for (long i = 0; i < count && cursor.next(); i++) {
            reply.bulk(cursor.member());
        }
    }

    private static void index(Session client, Args args, Reply reply) {
        ListValue list = read(client, args.at(1));
        long index = list == null ? -1 : resolve(args.longAt(2), list);
        if (list == null || index < 0) {
            reply.nil();
        } else {
            elements(list.cursorAt(index, false), 1, reply);
        }
    }

    /** Gives a negative number for an index out of range. */
    private static long resolve(long index, ListValue list) {
        return index < 0 ? index + list.size() : index < list.size() ? index : -1;
    }

    private static void set(Session client, Args args, Reply reply) {
        ListValue list = write(client, args.at(1));
        if (list == null) {
            throw Errors.NO_SUCH_KEY;
        }
        long index = resolve(args.longAt(2), list);
        if (index < 0) {
            throw Errors.of("index out of range");
        }
        list.set(index, args.at(3));
        list.entry().changed(SET);
        reply.ok();
    }

    private static void insert(Session client, Args args, Reply reply) {
        if (!args.is(2, "after") && !args.is(2, "before")) {
            throw Errors.SYNTAX;
        }
        ListValue list = write(client, args.at(1));
        if (list == null) {
            reply.integer(0);
            return;
        }
        LongList pivot = list.find(args.at(3), true, Long.MAX_VALUE, 0, 1);
        if (pivot.size() == 0) {
            reply.integer(-1);
            return;
        }
        list.insert(pivot.get(0), args.is(2, "after"), args.at(4));
        list.entry().changed(INSERT);
        reply.integer(list.size());
    }

    private static void remove(Session client, Args args, Reply reply) {
        long count = args.longBetween(2, -Long.MAX_VALUE, Long.MAX_VALUE);
        ListValue list = write(client, args.at(1));
        long removed = list == null
                ? 0
                : list.removeEqual(args.at(3), count == 0 ? Long.MAX_VALUE : Math.abs(count), count >= 0);
        if (list != null && removed > 0) {
            list.entry().changed(REMOVE, removed);
        }
        reply.integer(removed);
    }

    private static void trim(Session client, Args args, Reply reply) {
        long start = args.longAt(2);
        long stop = args.longAt(3);
        ListValue list = write(client, args.at(1));
        if (list != null) {
            long size = list.size();
            Span kept = Span.of(start, stop, size);
            list.drop(false, size - kept.to());
            list.drop(true, kept.from());
            list.entry().changed(TRIM, size - kept.size());
        }
        reply.ok();
    }

    private static void positions(Session client, Args args, Reply reply) {
        long rank = 1;
        long count = -1;
        long maxLength = 0;
        for (int i = 3; i < args.count(); i += 2) {
            switch (args.keyword(i)) {
                case "rank" -> rank = args.longBetween(i + 1, -Long.MAX_VALUE, Long.MAX_VALUE);
                case "count" -> count = args.longAtLeast(i + 1, 0, Errors.of("COUNT can't be negative"));
                case "maxlen" -> maxLength = args.longAtLeast(i + 1, 0, Errors.of("MAXLEN can't be negative"));
                default -> throw Errors.SYNTAX;
            }
            if (rank == 0) {
                throw Errors.of("RANK can't be zero: use 1 to start from the first match, 2 from the second ... or use"
                        + " negative to start from the end of the list");
            }
        }
        ListValue list = read(client, args.at(1));
        long reach = maxLength == 0 ? Long.MAX_VALUE : maxLength;
        long wanted = count == 0 ? Long.MAX_VALUE : Math.abs(count);
        LongList found =
                list == null ? new LongList() : list.find(args.at(2), rank > 0, reach, Math.abs(rank) - 1, wanted);
        if (count >= 0) {
            reply.array(found.size());
        } else if (found.size() == 0) {
            reply.nil();
        }
        for (int i = 0; i < found.size(); i++) {
            reply.integer(found.get(i));
        }
    }
}
