package dev.cinnabar.server.internal.command.bitmap;

import static dev.cinnabar.server.internal.engine.Flag.DENYOOM;
import static dev.cinnabar.server.internal.engine.Flag.FAST;
import static dev.cinnabar.server.internal.engine.Flag.READONLY;
import static dev.cinnabar.server.internal.engine.Flag.WRITE;
import static dev.cinnabar.server.internal.engine.KeyAccess.OVERWRITES;
import static dev.cinnabar.server.internal.engine.KeyAccess.READS;
import static dev.cinnabar.server.internal.engine.KeyAccess.READS_AND_UPDATES;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Numbers;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.command.core.StringCommands;
import dev.cinnabar.server.internal.engine.Category;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.storage.store.Database;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.KeyEvent;
import dev.cinnabar.server.internal.storage.store.Table;
import dev.cinnabar.server.internal.storage.store.ValueType;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Single bits, counts, searches and boolean operations. */
public final class BitmapCommands implements CommandFamily {
    static final KeyEvent SET_BIT = KeyEvent.Kind.STRING.event("setbit");
    private static final KeyEvent SET = KeyEvent.Kind.STRING.event("set");
    private static final CommandException BAD_POSITION = Errors.of("bit offset is not an integer or out of range");
    private static final CommandException BAD_BIT = Errors.of("bit is not an integer or out of range");

    /** Made on first use. */
    private BitOperator.@Nullable Scratch scratch;

    @Override
    public void define(CommandTable table) {
        table.group("bitmap", Category.BITMAP);
        table.add("setbit", 4, "Sets one bit and returns the old one")
                .usage("<key> <offset:int> <bit:int>")
                .flags(WRITE, DENYOOM)
                .key(READS_AND_UPDATES)
                .run(BitmapCommands::setBit);
        table.add("getbit", 3, "Returns one bit")
                .usage("<key> <offset:int>")
                .flags(READONLY, FAST)
                .key(READS)
                .run(BitmapCommands::getBit);
        table.add("bitcount", -2, "Counts the bits that are set")
                .usage("<key> [<start:int> [<end:int> [BYTE|BIT]]]")
                .flags(READONLY)
                .key(READS)
                .run(BitmapCommands::count);
        table.add("bitpos", -3, "Finds the first bit that is set, or clear")
                .usage("<key> <bit:int> [<start:int> [<end:int> [BYTE|BIT]]]")
                .flags(READONLY)
                .key(READS)
                .run(BitmapCommands::find);
        table.add("bitop", -4, "Combines strings bit by bit and stores the result")
                .usage("(AND|OR|XOR|NOT|DIFF|DIFF1|ANDOR|ONE) <destination:key> <key> ...")
                .flags(WRITE, DENYOOM)
                .key(2, OVERWRITES)
                .keys(3, -1, 1, READS)
                .run(this::combine);
        table.add("bitfield", -2, "Reads and changes integers of any width in a string")
                .usage("<key> [GET <encoding> <offset:int> | [OVERFLOW (WRAP|SAT|FAIL)]"
                        + " (SET <encoding> <offset:int> <value:int>"
                        + " | INCRBY <encoding> <offset:int> <increment:int>)] ...")
                .flags(WRITE, DENYOOM)
                .key(READS_AND_UPDATES, BitFields::access)
                .run((client, args, reply) -> BitFields.run(client, args, reply, true));
        table.add("bitfield_ro", -2, "Reads integers of any width in a string")
                .usage("<key> [GET <encoding> <offset:int>] ...")
                .flags(READONLY, FAST)
                .key(READS)
                .run((client, args, reply) -> BitFields.run(client, args, reply, false));
    }

    /** The position of a bit: {@code text} counts in steps of {@code stride} bits. */
    static long position(Session client, Bytes text, int stride) {
        long steps = Numbers.parse(text, BAD_POSITION);
        if (steps < 0 || steps > Long.MAX_VALUE / (2 * Long.SIZE) || (steps * stride) >> 3 >= client.maxStringBytes()) {
            throw BAD_POSITION;
        }
        return steps * stride;
    }

    private static void setBit(Session client, Args args, Reply reply) {
        long position = position(client, args.at(2), 1);
        long bit = args.longAtLeast(3, 0, BAD_BIT);
        if (bit > 1) {
            throw BAD_BIT;
        }
        Entry existing = client.db().write(args.at(1), ValueType.STRING);
        long old = bit(existing, position);
        if (old != bit || existing == null || position >> 3 >= existing.length()) {
            Entry entry = StringCommands.extended(client, existing, args.at(1), (position >> 3) + 1);
            Bits.set(entry.edit(), entry.offset(), position, 1, bit);
            entry.changed(SET_BIT);
        }
        reply.integer(old);
    }

    private static void getBit(Session client, Args args, Reply reply) {
        long position = position(client, args.at(2), 1);
        reply.integer(bit(client.db().read(args.at(1), ValueType.STRING), position));
    }

    private static long bit(@Nullable Entry entry, long position) {
        return entry == null ? 0 : Bits.get(entry.array(), entry.offset(), entry.length(), position, 1);
    }

    /** An inclusive range as a client gives it, in units of one bit or eight. Negative ends count from the end. */
    private record Range(long start, long end, int unit) {
        static Range parse(Args args, int at) {
            if (args.count() > at + 3) {
                throw Errors.SYNTAX;
            }
            long start = args.count() > at ? args.longAt(at) : 0;
            if (args.count() == at + 3 && !args.is(at + 2, "bit") && !args.is(at + 2, "byte")) {
                throw Errors.SYNTAX;
            }
            return new Range(start, args.count() > at + 1 ? args.longAt(at + 1) : -1, args.is(at + 2, "bit") ? 1 : 8);
        }

        long fromBit(int bytes) {
            long units = bytes * 8L / unit;
            return Math.min(units, Math.max(0, start < 0 ? start + units : start)) * unit;
        }

        long toBit(int bytes) {
            long units = bytes * 8L / unit;
            return (Math.min(units - 1, Math.max(0, end < 0 ? end + units : end)) + 1) * unit;
        }
    }

    private static void count(Session client, Args args, Reply reply) {
        if (args.count() == 3 && !client.engine().dialect().bitCountEndIsOptional()) {
            throw Errors.SYNTAX;
        }
        Range range = Range.parse(args, 2);
        Entry entry = client.db().read(args.at(1), ValueType.STRING);
        if (entry == null || (args.count() > 3 && range.start < 0 && range.end < range.start)) {
            reply.integer(0);
            return;
        }
        long from = range.fromBit(entry.length());
        long to = range.toBit(entry.length());
        reply.integer(from < to ? Bits.count(entry.value(), from, to) : 0);
    }

    private static void find(Session client, Args args, Reply reply) {
        long bit = args.longAt(2);
        if (bit != 0 && bit != 1) {
            throw Errors.of("The bit argument must be 1 or 0.");
        }
        Range range = Range.parse(args, 3);
        Entry entry = client.db().read(args.at(1), ValueType.STRING);
        if (entry == null) {
            reply.integer(bit == 1 ? -1 : 0);
            return;
        }
        long from = range.fromBit(entry.length());
        long to = range.toBit(entry.length());
        long found = from < to ? Bits.find(entry.value(), from, to, bit == 1) : -1;
        boolean zerosFollow = bit == 0 && args.count() < 5 && from < to;
        reply.integer(found < 0 && zerosFollow ? to : found);
    }

    private void combine(Session client, Args args, Reply reply) {
        BitOperator operator = BitOperator.named(args.keyword(1));
        operator.checkSources(args.count() - 3);
        Database db = client.db();
        Bytes target = args.at(2);
        List<Bytes> sources = new ArrayList<>(args.count() - 3);
        Bytes oldTarget = null;
        int length = 0;
        for (int i = 3; i < args.count(); i++) {
            Entry source = db.read(args.at(i), ValueType.STRING);
            Bytes value = source == null ? new Bytes() : source.value();
            if (args.at(i).equals(target)) {
                oldTarget = oldTarget == null ? value.copy() : oldTarget;
                value = oldTarget;
            }
            sources.add(value);
            length = Math.max(length, value.length());
        }
        boolean journalsResult = !operator.isKnownToValkey()
                && client.engine().mixedReplication().feedsValkey();
        if (journalsResult) {
            client.engine().journal().reserve((long) length + target.length());
        } else if (!operator.isKnownToValkey()) {
            client.engine().mixedReplication().unknownToValkey("one of Redis's BITOP operators");
        }
        if (length == 0) {
            db.delete(target);
            if (journalsResult) {
                client.journalAsDeletion(target);
            }
        } else {
            if (scratch == null) {
                scratch = new BitOperator.Scratch();
            }
            Entry result = db.overwrite(db.write(target), target, ValueType.STRING, length, Table.NEVER);
            operator.apply(sources, result.value(), scratch);
            if (journalsResult) {
                client.journalAs("SET", target, result.value());
            }
            result.changed(SET);
        }
        reply.integer(length);
    }
}
