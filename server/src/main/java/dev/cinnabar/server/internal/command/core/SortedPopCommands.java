package dev.cinnabar.server.internal.command.core;

import static dev.cinnabar.server.internal.engine.Flag.BLOCKING;
import static dev.cinnabar.server.internal.engine.Flag.FAST;
import static dev.cinnabar.server.internal.engine.Flag.WRITE;
import static dev.cinnabar.server.internal.engine.KeyAccess.TAKES;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.Category;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.KeyEvent;
import dev.cinnabar.server.internal.storage.store.ValueType;
import dev.cinnabar.server.internal.storage.value.Cursor;
import dev.cinnabar.server.internal.storage.value.SortedSetValue;

/** Taking the lowest or highest members of sorted sets, at once or by blocking. */
public final class SortedPopCommands implements CommandFamily {
    private static final KeyEvent POP_MIN = KeyEvent.Kind.ZSET.event("zpopmin");
    private static final KeyEvent POP_MAX = KeyEvent.Kind.ZSET.event("zpopmax");

    @Override
    public void define(CommandTable table) {
        table.group("sorted-set", Category.SORTEDSET);
        table.add("zpopmin", -2, "Takes the lowest members")
                .usage("<key> [<count:int>]")
                .flags(WRITE, FAST)
                .key(TAKES)
                .run((client, args, reply) -> pop(client, args, reply, true));
        table.add("zpopmax", -2, "Takes the highest members")
                .usage("<key> [<count:int>]")
                .flags(WRITE, FAST)
                .key(TAKES)
                .run((client, args, reply) -> pop(client, args, reply, false));
        table.add("bzpopmin", -3, "Takes the lowest member, waiting for one")
                .usage("<key> ... <timeout:double>")
                .flags(WRITE, BLOCKING, FAST)
                .keys(1, -2, 1, TAKES)
                .run((client, args, reply) -> blockingPop(client, args, reply, true));
        table.add("bzpopmax", -3, "Takes the highest member, waiting for one")
                .usage("<key> ... <timeout:double>")
                .flags(WRITE, BLOCKING, FAST)
                .keys(1, -2, 1, TAKES)
                .run((client, args, reply) -> blockingPop(client, args, reply, false));
        table.add("zmpop", -4, "Takes members from the first sorted set that has any")
                .usage("<numkeys:int> <key> ... (MIN|MAX) [COUNT <count:int>]")
                .flags(WRITE)
                .countedKeys(1, TAKES)
                .run((client, args, reply) -> multiPop(client, args, reply, false));
        table.add("bzmpop", -5, "As ZMPOP, waiting for a member")
                .usage("<timeout:double> <numkeys:int> <key> ... (MIN|MAX) [COUNT <count:int>]")
                .flags(WRITE, BLOCKING)
                .countedKeys(2, TAKES)
                .run((client, args, reply) -> multiPop(client, args, reply, true));
    }

    private static String popName(boolean low) {
        return low ? "ZPOPMIN" : "ZPOPMAX";
    }

    private static void pop(Session client, Args args, Reply reply, boolean low) {
        if (args.count() > 3) {
            throw Errors.SYNTAX;
        }
        boolean counted = args.count() == 3;
        long wanted = counted ? args.longAtLeast(2, 0, Errors.NOT_POSITIVE) : 1;
        Entry entry = client.db().write(args.at(1), ValueType.ZSET);
        int count = entry == null ? 0 : (int) Math.min(wanted, entry.size());
        boolean nested = counted && reply.resp3();
        reply.array(nested ? count : count * 2L);
        if (entry != null && count > 0) {
            take(client, entry, low, count, nested, reply);
        }
    }

    private static void blockingPop(Session client, Args args, Reply reply, boolean low) {
        long deadline = Deadlines.afterSeconds(client, args, args.count() - 1);
        Entry entry =
                new MultiPop(1, args.count() - 2, low, 1).firstOrBlock(client, args, reply, ValueType.ZSET, deadline);
        if (entry != null) {
            client.journalAs(popName(low), entry.key());
            reply.array(3);
            reply.bulk(entry.key());
            take(client, entry, low, 1, false, reply);
        }
    }

    private static void multiPop(Session client, Args args, Reply reply, boolean blocking) {
        MultiPop pop = MultiPop.parse(args, blocking ? 2 : 1, "min", "max");
        long deadline = blocking ? Deadlines.afterSeconds(client, args, 1) : 0;
        Entry entry = pop.firstOrBlock(client, args, reply, ValueType.ZSET, deadline);
        if (entry != null) {
            int count = (int) Math.min(pop.count(), entry.size());
            client.journalAs(popName(pop.low()), entry.key(), Bytes.of(count));
            reply.array(2);
            reply.bulk(entry.key());
            reply.array(count);
            take(client, entry, pop.low(), count, true, reply);
        }
    }

    private static void take(Session client, Entry entry, boolean low, int count, boolean nested, Reply reply) {
        SortedSetValue set = new SortedSetValue(entry);
        Cursor cursor = set.cursorAt(low ? 0 : set.size() - 1, !low);
        for (int i = 0; i < count && cursor.next(); i++) {
            if (nested) {
                reply.array(2);
            }
            reply.bulk(cursor.member());
            reply.real(cursor.score());
        }
        client.requireRoom(reply, 0);
        set.removeRange(low ? 0 : set.size() - count, count);
        entry.changed(low ? POP_MIN : POP_MAX, count);
    }
}
