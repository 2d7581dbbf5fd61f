package dev.cinnabar.server.internal.command.fieldexpiry;

import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.command.core.Deadlines;
import dev.cinnabar.server.internal.command.core.ExpiryCondition;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.storage.store.Table;
import org.jspecify.annotations.Nullable;

/** The fields that a request names, and the options that come with them. */
final class FieldOptions {
    /** The index of the first field. */
    int first;
    /** The index after the last field, or after its value. */
    int end;

    ExpiryCondition condition = ExpiryCondition.ALWAYS;
    /** Whether the key must exist or be absent; null if it makes no difference. */
    @Nullable
    Boolean keyExists;
    /** Whether all fields must exist or all be absent; null if it makes no difference. */
    @Nullable
    Boolean fieldsExist;
    /** KEEPTTL for HSETEX, PERSIST for HGETEX. */
    boolean untimed;

    Deadlines.@Nullable Form form;
    int amountAt;

    /** The deadline that the options give, or {@link Table#NEVER}. */
    long deadline(Session client, Args args, String command) {
        if (form == null) {
            return Table.NEVER;
        }
        long amount = args.longAt(amountAt);
        if (amount < 0) {
            throw Errors.invalidExpireTime(command);
        }
        return form.deadline(amount, client.now(), command);
    }

    /** Takes NX, XX, FNX or FXX, which may be repeated but not contradicted. */
    static boolean agreeing(@Nullable Boolean before, boolean wanted) {
        if (before != null && before != wanted) {
            throw Errors.SYNTAX;
        }
        return wanted;
    }
}
