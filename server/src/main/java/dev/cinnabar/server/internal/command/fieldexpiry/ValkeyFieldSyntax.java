package dev.cinnabar.server.internal.command.fieldexpiry;

import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.command.core.Deadlines;
import dev.cinnabar.server.internal.command.core.ExpiryCondition;
import dev.cinnabar.server.internal.engine.Session;

/** Valkey's rules: the options come first, and the fields end the request. */
final class ValkeyFieldSyntax implements FieldSyntax {
    private static final CommandException BAD_COUNT =
            Errors.of("numfields should be greater than 0 and match the provided number of fields");

    @Override
    public void checkFields(Session client, Args args, String command) {
        boolean writes = command.equals("hpersist") || command.equals("hgetdel");
        readFields(args, 2, 1, writes ? BAD_COUNT : Errors.SYNTAX, new FieldOptions());
    }

    @Override
    public FieldOptions expiry(Session client, Args args, Deadlines.Form form, String command) {
        int wordAt = findFieldsWord(args, 3);
        FieldOptions options = new FieldOptions();
        options.form = form;
        options.amountAt = 2;
        options.condition = ExpiryCondition.parse(args, 3, wordAt);
        return readFields(args, wordAt, 1, BAD_COUNT, options);
    }

    @Override
    public FieldOptions access(Session client, Args args, boolean setting) {
        int wordAt = findFieldsWord(args, 2);
        FieldOptions options = new FieldOptions();
        for (int at = 2; at < wordAt; ) {
            Deadlines.Form named = Deadlines.Form.of(args.at(at));
            if (named != null
                    && at + 1 < wordAt
                    && !options.untimed
                    && (options.form == null || options.form == named)) {
                options.form = named;
                options.amountAt = ++at;
            } else if (options.form == null && args.is(at, setting ? "keepttl" : "persist")) {
                options.untimed = true;
            } else if (setting && (args.is(at, "nx") || args.is(at, "xx"))) {
                options.keyExists = FieldOptions.agreeing(options.keyExists, args.is(at, "xx"));
            } else if (setting && (args.is(at, "fnx") || args.is(at, "fxx"))) {
                options.fieldsExist = FieldOptions.agreeing(options.fieldsExist, args.is(at, "fxx"));
            } else {
                throw Errors.SYNTAX;
            }
            at++;
        }
        return readFields(args, wordAt, setting ? 2 : 1, BAD_COUNT, options);
    }

    /** The index of the word FIELDS, which has at least its count after it. */
    private static int findFieldsWord(Args args, int from) {
        for (int at = from; at + 1 < args.count(); at++) {
            if (args.is(at, "fields")) {
                return at;
            }
        }
        throw BAD_COUNT;
    }

    private static FieldOptions readFields(
            Args args, int wordAt, int wordsPerField, CommandException mismatch, FieldOptions options) {
        if (!args.is(wordAt, "fields")) {
            throw Errors.SYNTAX;
        }
        long count = args.longAt(wordAt + 1);
        int words = args.count() - wordAt - 2;
        if (count == 0 || count != words / wordsPerField || words % wordsPerField != 0) {
            throw mismatch;
        }
        options.first = wordAt + 2;
        options.end = args.count();
        return options;
    }
}
