package dev.cinnabar.server.internal.command.fieldexpiry;

import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.command.core.Deadlines;
import dev.cinnabar.server.internal.command.core.ExpiryCondition;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.ValueType;

/** Redis's rules: options may stand on either side of the fields, and most commands report a wrong type before a bad option. */
final class RedisFieldSyntax implements FieldSyntax {
    /** The latest deadline that Redis gives a field. */
    private static final long LATEST_DEADLINE = (1L << 46) - 1;

    private static final CommandException COUNT_NOT_POSITIVE = Errors.of("Number of fields must be a positive integer");
    private static final CommandException EXPIRY_COUNT_NOT_POSITIVE =
            Errors.of("Parameter `numFields` should be greater than 0");
    private static final CommandException INVALID_COUNT = Errors.of("invalid number of fields");

    @Override
    public void checkFields(Session client, Args args, String command) {
        try {
            if (!args.is(2, "fields")) {
                throw Errors.unsupported("Mandatory argument FIELDS is missing or not at the right position");
            }
            if (args.longAtLeast(3, 1, COUNT_NOT_POSITIVE) != args.count() - FIRST_FIELD) {
                throw Errors.of("The `numfields` parameter must match the number of arguments");
            }
        } catch (CommandException refusal) {
            throw unlessWrongType(client, args, refusal);
        }
    }

    @Override
    public FieldOptions expiry(Session client, Args args, Deadlines.Form form, String command) {
        FieldOptions options = new FieldOptions();
        try {
            readTime(client, args, 2, form, command, options);
            int at = 3;
            while (at < args.count()) {
                at = readExpiryOption(args, at, options);
            }
            return withFields(options);
        } catch (CommandException refusal) {
            throw unlessWrongType(client, args, refusal);
        }
    }

    /** Returns the index of the next option. */
    private static int readExpiryOption(Args args, int at, FieldOptions options) {
        if (args.is(at, "fields")) {
            if (options.first == 0 && at + 2 >= args.count()) {
                throw Errors.of("FIELDS requires at least numfields and one field argument");
            }
            return readFields(args, at, 1, EXPIRY_COUNT_NOT_POSITIVE, options);
        }
        ExpiryCondition condition = switch (args.keyword(at)) {
            case "nx", "xx", "gt", "lt" -> ExpiryCondition.parse(args, at, at + 1);
            default -> throw unknown(args, at);
        };
        if (!options.condition.equals(ExpiryCondition.ALWAYS) && !options.condition.equals(condition)) {
            throw Errors.of("Multiple condition flags specified");
        }
        options.condition = condition;
        return at + 1;
    }

    @Override
    public FieldOptions access(Session client, Args args, boolean setting) {
        FieldOptions options = new FieldOptions();
        try {
            int at = 2;
            while (at < args.count()) {
                at = readAccessOption(client, args, at, setting, options);
            }
            return withFields(options);
        } catch (CommandException refusal) {
            throw setting ? refusal : unlessWrongType(client, args, refusal);
        }
    }

    /** Returns the index of the next option. */
    private static int readAccessOption(Session client, Args args, int at, boolean setting, FieldOptions options) {
        String command = setting ? "hsetex" : "hgetex";
        Deadlines.Form form = Deadlines.Form.of(args.at(at));
        if (args.is(at, "fields")) {
            if (options.first == 0 && at + 1 == args.count()) {
                throw Errors.wrongArity(command);
            }
            return readFields(args, at, setting ? 2 : 1, INVALID_COUNT, options);
        } else if (form != null || args.is(at, setting ? "keepttl" : "persist")) {
            if (options.form != null || options.untimed) {
                throw Errors.of("Only one of EX, PX, EXAT, PXAT or " + (setting ? "KEEPTTL" : "PERSIST")
                        + " arguments can be specified");
            }
            if (form != null) {
                readTime(client, args, at + 1, form, command, options);
                return at + 2;
            }
            options.untimed = true;
        } else if (setting && (args.is(at, "fnx") || args.is(at, "fxx"))) {
            if (options.fieldsExist != null) {
                throw Errors.of("Only one of FXX or FNX arguments can be specified");
            }
            options.fieldsExist = args.is(at, "fxx");
        } else if (setting && (args.is(at, "nx") || args.is(at, "xx"))) {
            options.keyExists = FieldOptions.agreeing(options.keyExists, args.is(at, "xx")); // Valkey's addition
        } else {
            throw unknown(args, at);
        }
        return at + 1;
    }

    private static void readTime(
            Session client, Args args, int at, Deadlines.Form form, String command, FieldOptions options) {
        if (at == args.count()) {
            throw Errors.of("missing expire time");
        }
        if (args.longAt(at) < 0) {
            throw Errors.of("invalid expire time, must be >= 0");
        }
        options.form = form;
        options.amountAt = at;
        // A replayed command may have a later deadline, if it was first accepted under Valkey's rules.
        if (options.deadline(client, args, command) > LATEST_DEADLINE
                && !client.keyspace().isReplaying()) {
            throw Errors.invalidExpireTime(command);
        }
    }

    /** Returns the index after the fields. */
    private static int readFields(
            Args args, int wordAt, int wordsPerField, CommandException badCount, FieldOptions options) {
        if (options.first != 0) {
            throw Errors.of("FIELDS keyword specified multiple times");
        }
        long count = args.longAtLeast(wordAt + 1, 1, badCount);
        if (count > Integer.MAX_VALUE) {
            throw badCount;
        }
        options.first = wordAt + 2;
        if (count * wordsPerField > args.count() - options.first) {
            throw Errors.unsupported("wrong number of arguments");
        }
        options.end = options.first + (int) count * wordsPerField;
        return options.end;
    }

    private static FieldOptions withFields(FieldOptions options) {
        if (options.first == 0) {
            throw Errors.of("missing FIELDS argument");
        }
        return options;
    }

    private static CommandException unknown(Args args, int at) {
        return Errors.unsupported("unknown argument: " + args.text(at));
    }

    /** The key is looked up only after a refusal, so that a good request looks it up once. */
    private static CommandException unlessWrongType(Session client, Args args, CommandException refusal) {
        Entry entry = client.db().write(args.at(1));
        return entry == null || entry.is(ValueType.HASH) ? refusal : Errors.WRONG_TYPE;
    }
}
