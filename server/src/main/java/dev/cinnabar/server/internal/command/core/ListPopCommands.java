package dev.cinnabar.server.internal.command.core;

import static dev.cinnabar.server.internal.engine.Flag.BLOCKING;
import static dev.cinnabar.server.internal.engine.Flag.FAST;
import static dev.cinnabar.server.internal.engine.Flag.QUICK;
import static dev.cinnabar.server.internal.engine.Flag.WRITE;
import static dev.cinnabar.server.internal.engine.KeyAccess.TAKES;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Heap;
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
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.KeyEvent;
import dev.cinnabar.server.internal.storage.store.ValueType;
import dev.cinnabar.server.internal.storage.value.Cursor;
import dev.cinnabar.server.internal.storage.value.ListValue;
import java.util.List;
import java.util.stream.IntStream;

/** Taking elements from the ends of lists, at once or by blocking. The journal gets the form that never blocks. */
public final class ListPopCommands implements CommandFamily {
    private static final KeyEvent LEFT_POP = KeyEvent.Kind.LIST.event("lpop");
    private static final KeyEvent RIGHT_POP = KeyEvent.Kind.LIST.event("rpop");

    @Override
    public void define(CommandTable table) {
        table.group("list", Category.LIST);
        table.add("lpop", -2, "Takes elements from the head")
                .usage("<key> [<count:int>]")
                .flags(WRITE, FAST)
                .key(TAKES)
                .run((client, args, reply) -> pop(client, args, reply, true));
        table.add("rpop", -2, "Takes elements from the tail")
                .usage("<key> [<count:int>]")
                .flags(WRITE, FAST)
                .key(TAKES)
                .run((client, args, reply) -> pop(client, args, reply, false));
        table.add("blpop", -3, "Takes a head element, waiting for one")
                .usage("<key> ... <timeout:double>")
                .flags(WRITE, BLOCKING, QUICK)
                .keys(1, -2, 1, TAKES)
                .run((client, args, reply) -> blockingPop(client, args, reply, true));
        table.add("brpop", -3, "Takes a tail element, waiting for one")
                .usage("<key> ... <timeout:double>")
                .flags(WRITE, BLOCKING, QUICK)
                .keys(1, -2, 1, TAKES)
                .run((client, args, reply) -> blockingPop(client, args, reply, false));
        table.add("lmpop", -4, "Takes elements from the first list that has any")
                .usage("<numkeys:int> <key> ... (LEFT|RIGHT) [COUNT <count:int>]")
                .flags(WRITE)
                .countedKeys(1, TAKES)
                .run((client, args, reply) -> multiPop(client, args, reply, false));
        table.add("blmpop", -5, "As LMPOP, waiting for an element")
                .usage("<timeout:double> <numkeys:int> <key> ... (LEFT|RIGHT) [COUNT <count:int>]")
                .flags(WRITE, BLOCKING)
                .countedKeys(2, TAKES)
                .run((client, args, reply) -> multiPop(client, args, reply, true));
        mover(table.add("rpoplpush", 3, "Moves a tail element to another list's head")
                        .usage("<source:key> <destination:key>"))
                .run((client, args, reply) -> move(client, args, reply, false, true));
        mover(table.add("lmove", 5, "Moves an element between lists")
                        .usage("<source:key> <destination:key> (LEFT|RIGHT) (LEFT|RIGHT)"))
                .run((client, args, reply) -> move(client, args, reply, isLeft(args, 3), isLeft(args, 4)));
        mover(table.add("brpoplpush", 4, "As RPOPLPUSH, waiting for an element")
                        .usage("<source:key> <destination:key> <timeout:double>"))
                .flags(BLOCKING)
                .run((client, args, reply) -> blockingMove(client, args, reply, false, true));
        mover(table.add("blmove", 6, "As LMOVE, waiting for an element")
                        .usage("<source:key> <destination:key> (LEFT|RIGHT) (LEFT|RIGHT) <timeout:double>"))
                .flags(BLOCKING)
                .run((client, args, reply) -> blockingMove(client, args, reply, isLeft(args, 3), isLeft(args, 4)));
    }

    private static Command mover(Command command) {
        return command.flags(Flag.WRITE, Flag.DENYOOM, Flag.QUICK)
                .key(KeyAccess.TAKES)
                .key(2, KeyAccess.INSERTS);
    }

    private static boolean isLeft(Args args, int index) {
        return MultiPop.isFirst(args, index, "left", "right");
    }

    private static String popName(boolean left) {
        return left ? "LPOP" : "RPOP";
    }

    private static void pop(Session client, Args args, Reply reply, boolean left) {
        if (args.count() > 3) {
            throw Errors.wrongArity(left ? "lpop" : "rpop");
        }
        boolean counted = args.count() == 3;
        long count = counted ? args.longAtLeast(2, 0, Errors.NOT_POSITIVE) : 1;
        ListValue list = ListCommands.write(client, args.at(1));
        if (list != null) {
            take(client, list, left, count, counted, reply);
        } else if (counted) {
            reply.nilArray();
        } else {
            reply.nil();
        }
    }

    private static long take(Session client, ListValue list, boolean left, long wanted, boolean asArray, Reply reply) {
        long count = Math.min(wanted, list.size());
        if (asArray) {
            reply.array(count);
        }
        if (count > 0) {
            ListCommands.elements(list.cursor(left), count, reply);
            client.requireRoom(reply, 0);
            list.drop(left, count);
            list.entry().changed(left ? LEFT_POP : RIGHT_POP, count);
        }
        return count;
    }

    private static void blockingPop(Session client, Args args, Reply reply, boolean left) {
        long deadline = Deadlines.afterSeconds(client, args, args.count() - 1);
        Entry entry =
                new MultiPop(1, args.count() - 2, left, 1).firstOrBlock(client, args, reply, ValueType.LIST, deadline);
        if (entry != null) {
            client.journalAs(popName(left), entry.key());
            reply.array(2);
            reply.bulk(entry.key());
            take(client, new ListValue(entry), left, 1, false, reply);
        }
    }

    private static void multiPop(Session client, Args args, Reply reply, boolean blocking) {
        MultiPop pop = MultiPop.parse(args, blocking ? 2 : 1, "left", "right");
        long deadline = blocking ? Deadlines.afterSeconds(client, args, 1) : 0;
        Entry entry = pop.firstOrBlock(client, args, reply, ValueType.LIST, deadline);
        if (entry != null) {
            client.journalAs(popName(pop.low()), entry.key(), Bytes.of(Math.min(pop.count(), entry.size())));
            reply.array(2);
            reply.bulk(entry.key());
            take(client, new ListValue(entry), pop.low(), pop.count(), true, reply);
        }
    }

    private static boolean move(Session client, Args args, Reply reply, boolean fromLeft, boolean toLeft) {
        ListValue source = ListCommands.write(client, args.at(1));
        if (source == null) {
            reply.nil();
            return false;
        }
        ListValue target = args.at(1).equals(args.at(2)) ? source : ListCommands.write(client, args.at(2));
        Cursor cursor = source.cursor(fromLeft);
        cursor.next();
        reply.bulk(cursor.member());
        client.requireRoom(reply, 0);
        Heap.require(cursor.member().length());
        Bytes element = cursor.member().copy();
        target = target == null ? ListValue.create(client.db(), null, args.at(2)) : target;
        target.push(toLeft, element); // first, since it can run out of memory
        source.drop(fromLeft, 1);
        target.entry().changed(ListCommands.pushEvent(toLeft), 0);
        source.entry().changed(fromLeft ? LEFT_POP : RIGHT_POP);
        return true;
    }

    private static void blockingMove(Session client, Args args, Reply reply, boolean fromLeft, boolean toLeft) {
        long deadline = Deadlines.afterSeconds(client, args, args.count() - 1);
        if (client.mayBlock() && ListCommands.write(client, args.at(1)) == null) {
            client.engine().waits().blockOnKeys(client, args, 1, 1, ValueType.LIST, deadline);
        } else if (move(client, args, reply, fromLeft, toLeft)) {
            List<Bytes> words =
                    IntStream.range(1, args.count() - 1).mapToObj(args::at).toList();
            client.journalAs(args.count() == 4 ? "RPOPLPUSH" : "LMOVE", words);
        }
    }
}
