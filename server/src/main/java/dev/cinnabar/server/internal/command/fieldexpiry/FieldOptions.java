package dev.cinnabar.server.internal.command.fieldexpiry;

import dev.cinnabar.server.internal.command.core.Deadlines;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.storage.store.Table;
import org.jspecify.annotations.Nullable;

/** The options of HSETEX and HGETEX, which stand between the key and the word FIELDS. */
final class FieldOptions {
    /** Whether the key must exist or be absent; null if it makes no difference. */
    @Nullable
    Boolean keyExists;
    /** Whether all fields must exist or all be absent; null if it makes no difference. */
    @Nullable
    Boolean fieldsExist;
    /** KEEPTTL for HSETEX, PERSIST for HGETEX. */
    boolean untimed;

    private Deadlines.@Nullable Form form;
    private int amountAt;

    FieldOptions(Args args, int end, boolean setting) {
        for (int at = 2; at < end; ) {
            Deadlines.Form named = Deadlines.Form.of(args.at(at));
            if (named != null && at + 1 < end && !untimed && (form == null || form == named)) {
                form = named;
                amountAt = at + 1;
                at++;
            } else if (form == null && args.is(at, setting ? "keepttl" : "persist")) {
                untimed = true;
            } else if (setting && (args.is(at, "nx") || args.is(at, "xx"))) {
                keyExists = agreeing(keyExists, args.is(at, "xx"));
            } else if (setting && (args.is(at, "fnx") || args.is(at, "fxx"))) {
                fieldsExist = agreeing(fieldsExist, args.is(at, "fxx"));
            } else {
                throw Errors.SYNTAX;
            }
            at++;
        }
    }

    /** The deadline that the options give, or {@link Table#NEVER}. */
    long deadline(Session client, Args args, String command) {
        return form == null ? Table.NEVER : deadline(form, args.longAt(amountAt), client, command);
    }

    static long deadline(Deadlines.Form form, long amount, Session client, String command) {
        if (amount < 0) {
            throw Errors.invalidExpireTime(command);
        }
        return form.deadline(amount, client.now(), command);
    }

    private static boolean agreeing(@Nullable Boolean before, boolean wanted) {
        if (before != null && before != wanted) {
            throw Errors.SYNTAX;
        }
        return wanted;
    }
}
