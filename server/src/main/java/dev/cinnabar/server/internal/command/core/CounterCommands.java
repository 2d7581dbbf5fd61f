package dev.cinnabar.server.internal.command.core;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Numbers;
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
import dev.cinnabar.server.internal.storage.store.Database;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.KeyEvent;
import dev.cinnabar.server.internal.storage.store.Table;
import dev.cinnabar.server.internal.storage.store.ValueType;

/** Strings as numbers. */
public final class CounterCommands implements CommandFamily {
    static final KeyEvent INCREMENT = KeyEvent.Kind.STRING.event("incrby");
    static final KeyEvent INCREMENT_FLOAT = KeyEvent.Kind.STRING.event("incrbyfloat");

    @Override
    public void define(CommandTable table) {
        table.group("string", Category.STRING);
        counter(table.add("incr", 2, "Adds one to an integer").usage("<key>"))
                .run((client, args, reply) -> add(client, args, reply, 1));
        counter(table.add("decr", 2, "Subtracts one from an integer").usage("<key>"))
                .run((client, args, reply) -> add(client, args, reply, -1));
        counter(table.add("incrby", 3, "Adds to an integer").usage("<key> <increment:int>"))
                .run((client, args, reply) -> add(client, args, reply, args.longAt(2)));
        counter(table.add("decrby", 3, "Subtracts from an integer").usage("<key> <decrement:int>"))
                .run(CounterCommands::subtract);
        counter(table.add("incrbyfloat", 3, "Adds to a decimal number").usage("<key> <increment:double>"))
                .run(CounterCommands::addDecimal);
        counter(table.add("increx", -2, "Adds to a number within bounds, and sets its expiry")
                        .usage(BoundedIncrement.USAGE))
                .run((client, args, reply) -> new BoundedIncrement(args, client.now()).run(client, reply));
    }

    private static Command counter(Command command) {
        return command.flags(Flag.WRITE, Flag.DENYOOM, Flag.FAST).key(KeyAccess.READS_AND_UPDATES);
    }

    static long sum(long value, long increment) {
        long sum = value + increment;
        if (((value ^ sum) & (increment ^ sum)) < 0) {
            throw Errors.OVERFLOW;
        }
        return sum;
    }

    private static void subtract(Session client, Args args, Reply reply) {
        long decrement = args.longAt(2);
        if (decrement == Long.MIN_VALUE) {
            throw Errors.of("decrement would overflow");
        }
        add(client, args, reply, -decrement);
    }

    private static void add(Session client, Args args, Reply reply, long increment) {
        Database db = client.db();
        Entry entry = db.write(args.at(1), ValueType.STRING);
        long value = increment;
        if (entry == null) {
            entry = db.create(args.at(1), ValueType.STRING, Numbers.length(value), Table.NEVER);
        } else {
            value = sum(Numbers.parse(entry.array(), entry.offset(), entry.length(), Errors.NOT_AN_INTEGER), increment);
            if (Numbers.length(value) != entry.length()) {
                entry.splice(0, entry.length(), Numbers.length(value));
            }
        }
        Numbers.write(value, entry.edit(), entry.offset());
        entry.changed(INCREMENT);
        reply.integer(value);
    }

    private static void addDecimal(Session client, Args args, Reply reply) {
        Database db = client.db();
        Entry entry = db.write(args.at(1), ValueType.STRING);
        Bytes result = Decimals.add(entry == null ? null : entry.value(), Errors.NOT_A_FLOAT, args.at(2));
        client.requireRoom(reply, Reply.FRAMING_BYTES + (long) result.length());
        db.updateString(entry, args.at(1), result, entry == null ? Table.NEVER : entry.expiresAt())
                .changed(INCREMENT_FLOAT);
        client.journalAs("SET", args.at(1), result, Bytes.of("KEEPTTL"));
        reply.bulk(result);
    }
}
