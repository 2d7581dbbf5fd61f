package dev.cinnabar.server.internal.command.bitmap;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Numbers;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.command.core.StringCommands;
import dev.cinnabar.server.internal.engine.KeyAccess;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.ValueType;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** BITFIELD: a list of operations on integers of 1 to 64 bits, all checked before any runs. */
final class BitFields {
    private static final CommandException BAD_TYPE = Errors.unsupported(
            "Invalid bitfield type. Use something like i16 u8. Note that u64 is not supported but i64 is.");

    private enum Action {
        GET,
        SET,
        INCREMENT
    }

    private enum Overflow {
        WRAP,
        SATURATE,
        FAIL
    }

    private record Operation(Action action, boolean signed, int width, long position, long operand, Overflow overflow) {
        long max() {
            return Long.MAX_VALUE >> (63 - (signed ? width - 1 : width));
        }

        long min() {
            return signed ? -max() - 1 : 0;
        }

        /** The value that the low bits of {@code bits} have in this type. */
        long wrap(long bits) {
            return signed ? bits << -width >> -width : bits & max();
        }

        long read(@Nullable Entry entry) {
            return entry == null ? 0 : wrap(Bits.get(entry.array(), entry.offset(), entry.length(), position, width));
        }

        /** Replies, and says whether the stored value changed. */
        boolean write(Entry entry, Reply reply) {
            long old = read(entry);
            long base = action == Action.SET ? 0 : old;
            long sum = base + operand;
            boolean carried = ((base ^ sum) & (operand ^ sum)) < 0;
            boolean fits = !carried && sum >= min() && sum <= max();
            if (!fits && overflow == Overflow.FAIL) {
                reply.nil();
                return false;
            }
            // An unsigned SET takes a negative operand as a very large one.
            boolean upwards = operand > 0 || (action == Action.SET && !signed);
            long limit = upwards ? max() : min();
            long value = fits || overflow == Overflow.WRAP ? wrap(sum) : limit;
            Bits.set(entry.edit(), entry.offset(), position, width, value);
            reply.integer(action == Action.SET ? old : value);
            return value != old;
        }
    }

    private BitFields() {}

    /** A request that only has GETs needs only the right to read. */
    static KeyAccess access(Args args) {
        int at = 2;
        while (args.is(at, "get") || args.is(at, "overflow")) {
            at += args.is(at, "get") ? 3 : 2;
        }
        return at == args.count() ? KeyAccess.READS : KeyAccess.READS_AND_UPDATES;
    }

    static void run(Session client, Args args, Reply reply, boolean mayWrite) {
        client.requireRoom(reply, (long) Reply.FRAMING_BYTES * args.count() / 2);
        List<Operation> operations = parse(client, args);
        long neededBytes = 0;
        for (Operation operation : operations) {
            if (operation.action != Action.GET) {
                neededBytes = Math.max(neededBytes, (operation.position + operation.width + 7) >> 3);
            }
        }
        if (neededBytes == 0) {
            Entry entry = client.db().read(args.at(1), ValueType.STRING);
            reply.array(operations.size());
            operations.forEach(operation -> reply.integer(operation.read(entry)));
        } else if (mayWrite) {
            write(client, args.at(1), operations, neededBytes, reply);
        } else {
            throw Errors.of("BITFIELD_RO only supports the GET subcommand");
        }
    }

    private static void write(Session client, Bytes key, List<Operation> operations, long neededBytes, Reply reply) {
        Entry existing = client.db().write(key, ValueType.STRING);
        boolean grows = existing == null || existing.length() < neededBytes;
        Entry entry = StringCommands.extended(client, existing, key, neededBytes);
        int changes = 0;
        reply.array(operations.size());
        for (Operation operation : operations) {
            if (operation.action == Action.GET) {
                reply.integer(operation.read(entry));
            } else if (operation.write(entry, reply) || grows) {
                changes++;
            }
        }
        if (changes > 0) {
            entry.changed(BitmapCommands.SET_BIT, changes);
        }
    }

    private static List<Operation> parse(Session client, Args args) {
        List<Operation> operations = new ArrayList<>(args.count() / 3);
        Overflow overflow = Overflow.WRAP;
        for (int at = 2; at < args.count(); ) {
            if (args.is(at, "overflow")) {
                overflow = overflow(args.at(at + 1));
                at += 2;
                continue;
            }
            Action action = action(args.at(at));
            int next = at + (action == Action.GET ? 3 : 4);
            if (next > args.count()) {
                throw Errors.SYNTAX;
            }
            Bytes type = args.at(at + 1);
            int width = width(type);
            Bytes place = args.at(at + 2);
            long position = place.length() > 0 && place.at(0) == '#'
                    ? BitmapCommands.position(client, place.slice(1, place.length()), width)
                    : BitmapCommands.position(client, place, 1);
            long operand = action == Action.GET ? 0 : args.longAt(at + 3);
            operations.add(new Operation(action, type.at(0) == 'i', width, position, operand, overflow));
            at = next;
        }
        return operations;
    }

    private static int width(Bytes type) {
        if (type.length() < 2 || (type.at(0) != 'i' && type.at(0) != 'u')) {
            throw BAD_TYPE;
        }
        long width = Numbers.parse(type.array(), type.offset() + 1, type.length() - 1, BAD_TYPE);
        if (width < 1 || width > (type.at(0) == 'i' ? 64 : 63)) {
            throw BAD_TYPE;
        }
        return (int) width;
    }

    private static Action action(Bytes word) {
        if (word.is("get")) {
            return Action.GET;
        } else if (word.is("set")) {
            return Action.SET;
        } else if (word.is("incrby")) {
            return Action.INCREMENT;
        }
        throw Errors.SYNTAX;
    }

    private static Overflow overflow(Bytes word) {
        if (word.is("wrap")) {
            return Overflow.WRAP;
        } else if (word.is("sat")) {
            return Overflow.SATURATE;
        } else if (word.is("fail")) {
            return Overflow.FAIL;
        }
        throw Errors.unsupported("Invalid OVERFLOW type specified");
    }
}
