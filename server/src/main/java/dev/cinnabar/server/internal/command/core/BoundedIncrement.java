package dev.cinnabar.server.internal.command.core;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Doubles;
import dev.cinnabar.server.internal.base.bytes.Numbers;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.KeyEvent;
import dev.cinnabar.server.internal.storage.store.Table;
import dev.cinnabar.server.internal.storage.store.ValueType;
import java.math.BigDecimal;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One request of INCREX: an increment with bounds and an expiry time, as a rate limiter needs. */
final class BoundedIncrement {
    static final String USAGE = "<key> [BYFLOAT <float:double> | BYINT <integer:int>] [SATURATE]"
            + " [LBOUND <lower-bound>] [UBOUND <upper-bound>] [" + Deadlines.USAGE + " | PERSIST] [ENX]";

    private static final CommandException BAD_INTEGER = Errors.of("Increment is not an integer or out of range");
    private static final CommandException BAD_FLOAT = Errors.of("Increment is not a valid float");
    private static final CommandException BAD_LOWER_INTEGER = Errors.of("LBOUND is not an integer or out of range");
    private static final CommandException BAD_LOWER_FLOAT = Errors.of("LBOUND is not a valid float");
    private static final CommandException BAD_UPPER_INTEGER = Errors.of("UBOUND is not an integer or out of range");
    private static final CommandException BAD_UPPER_FLOAT = Errors.of("UBOUND is not a valid float");
    private static final CommandException CROSSED_BOUNDS = Errors.of("LBOUND can't be greater than UBOUND");
    /** Stands for an infinite bound. */
    private static final BigDecimal BEYOND = Decimals.MAX.scaleByPowerOfTen(2);

    private final Args args;
    private boolean decimal;
    private boolean saturates;
    private boolean persists;
    private boolean onlyFirstExpiry;
    private Deadlines.@Nullable Form form;
    // The indexes of the options' values, or 0.
    private int incrementAt;
    private int lowerAt;
    private int upperAt;
    private int timeAt;

    private final long now;

    BoundedIncrement(Args args, long now) {
        this.args = args;
        this.now = now;
        int at = 2;
        while (at < args.count()) {
            at = readOption(at);
        }
    }

    /** Returns the index of the next option. */
    private int readOption(int at) {
        boolean hasValue = at + 1 < args.count();
        Deadlines.Form named = Deadlines.Form.of(args.at(at));
        if (args.is(at, "saturate") && !saturates) {
            saturates = true;
        } else if (args.is(at, "enx") && !onlyFirstExpiry && !persists) {
            onlyFirstExpiry = true;
        } else if (args.is(at, "persist") && !persists && !onlyFirstExpiry && form == null) {
            persists = true;
        } else if (hasValue) {
            if (named != null && form == null && !persists) {
                form = named;
                timeAt = at + 1;
            } else if ((args.is(at, "byint") || args.is(at, "byfloat")) && incrementAt == 0) {
                decimal = args.is(at, "byfloat");
                incrementAt = at + 1;
            } else if (args.is(at, "lbound") && lowerAt == 0) {
                lowerAt = at + 1;
            } else if (args.is(at, "ubound") && upperAt == 0) {
                upperAt = at + 1;
            } else {
                throw Errors.SYNTAX;
            }
            return at + 2;
        } else {
            throw Errors.SYNTAX;
        }
        return at + 1;
    }

    void run(Session client, Reply reply) {
        BigDecimal increment = incrementAt == 0 ? BigDecimal.ONE : number(args.at(incrementAt), BAD_INTEGER, BAD_FLOAT);
        if (isInfinite(increment)) {
            throw Errors.of("BYFLOAT increment cannot be Infinity");
        }
        BigDecimal least = decimal ? Decimals.MAX.negate() : BigDecimal.valueOf(Long.MIN_VALUE);
        BigDecimal most = decimal ? Decimals.MAX : BigDecimal.valueOf(Long.MAX_VALUE);
        BigDecimal lower = lowerAt == 0 ? least : number(args.at(lowerAt), BAD_LOWER_INTEGER, BAD_LOWER_FLOAT);
        BigDecimal upper = upperAt == 0 ? most : number(args.at(upperAt), BAD_UPPER_INTEGER, BAD_UPPER_FLOAT);
        if (lower.compareTo(upper) > 0) {
            throw CROSSED_BOUNDS;
        }
        long deadline = deadline();

        Entry entry = client.db().write(args.at(1), ValueType.STRING);
        BigDecimal before =
                entry == null ? BigDecimal.ZERO : number(entry.value(), Errors.NOT_AN_INTEGER, Errors.NOT_A_FLOAT);
        if (isInfinite(before)) {
            throw Errors.of("value cannot be Infinity");
        }
        BigDecimal wanted = before.add(increment);
        BigDecimal after = clamp(clamp(wanted, least, most), lower, upper);
        if (!saturates && after.compareTo(wanted) != 0) {
            answer(before, BigDecimal.ZERO, reply);
            return;
        }
        BigDecimal applied = after.subtract(before);
        if (applied.compareTo(least) < 0 || applied.compareTo(most) > 0) {
            throw Errors.of(decimal ? "applied increment would be Infinity" : "applied increment would overflow");
        }
        answer(after, applied, reply);
        client.requireRoom(reply, 0);
        store(client, entry, text(after), deadline);
    }

    private long deadline() {
        if (form == null && onlyFirstExpiry) {
            throw Errors.of("ENX flag requires an expiration");
        }
        return form == null ? Table.NEVER : form.positiveDeadline(args.longAt(timeAt), now, "increx");
    }

    /** The journal gets a SET of the result, with an absolute time. */
    private void store(Session client, @Nullable Entry existing, Bytes value, long deadline) {
        Bytes key = args.at(1);
        long before = existing == null ? Table.NEVER : existing.expiresAt();
        boolean retimes = form != null && !(onlyFirstExpiry && before != Table.NEVER);
        if (retimes && client.keyspace().isPast(deadline)) {
            if (existing != null) {
                existing.delete(KeyEvent.DEL);
                client.journalAs(client.engine().expiryCommand(), key);
            }
            return;
        }
        long after = retimes || persists ? deadline : before;
        client.db()
                .updateString(existing, key, value, after)
                .changed(decimal ? CounterCommands.INCREMENT_FLOAT : CounterCommands.INCREMENT);
        if (retimes || after != before) {
            client.db().announce(key, retimes ? KeyEvent.EXPIRE : KeyEvent.PERSIST);
        }
        if (!client.isJournalled()) {
            return;
        } else if (retimes) {
            client.journalAs("SET", key, value, Bytes.of("PXAT"), Bytes.of(deadline));
        } else {
            client.journalAs("SET", persists ? List.of(key, value) : List.of(key, value, Bytes.of("KEEPTTL")));
        }
    }

    private BigDecimal number(Bytes text, CommandException noInteger, CommandException noFloat) {
        if (!decimal) {
            return BigDecimal.valueOf(Numbers.parse(text, noInteger));
        }
        BigDecimal finite = Decimals.parse(text, noFloat);
        return finite != null ? finite : Doubles.parse(text) < 0 ? BEYOND.negate() : BEYOND;
    }

    private boolean isInfinite(BigDecimal number) {
        return decimal && number.abs().compareTo(Decimals.MAX) > 0;
    }

    private static BigDecimal clamp(BigDecimal number, BigDecimal least, BigDecimal most) {
        return number.max(least).min(most);
    }

    private Bytes text(BigDecimal number) {
        return decimal ? Decimals.text(number) : Bytes.of(number.longValueExact());
    }

    private void answer(BigDecimal value, BigDecimal applied, Reply reply) {
        reply.array(2);
        write(value, reply);
        write(applied, reply);
    }

    private void write(BigDecimal number, Reply reply) {
        if (!decimal) {
            reply.integer(number.longValueExact());
        } else if (reply.resp3()) {
            reply.real(number.doubleValue());
        } else {
            reply.bulk(Decimals.text(number));
        }
    }
}
