package dev.cinnabar.server.internal.command.core;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.Table;
import org.jspecify.annotations.Nullable;

/** The options of SET, of which GETEX and MSETEX take some. An option may be repeated, but not contradicted. */
final class SetOptions {
    /** Which command is asking. */
    enum Of {
        SET,
        GETEX,
        MSETEX
    }

    boolean ifAbsent;
    boolean ifPresent;
    boolean get;
    boolean keepExpiry;
    boolean persist;

    @Nullable
    Bytes ifEqual;

    long deadline = Table.NEVER;

    /** Goes back to no options. One instance serves all commands, so that SET allocates nothing. */
    SetOptions none() {
        ifAbsent = false;
        ifPresent = false;
        get = false;
        keepExpiry = false;
        persist = false;
        ifEqual = null;
        deadline = Table.NEVER;
        return this;
    }

    SetOptions parse(Of command, Args args, int first, long now) {
        none();
        Deadlines.Form form = null;
        int amountIndex = 0;
        for (int i = first; i < args.count(); i++) {
            Deadlines.Form given = Deadlines.Form.of(args.at(i));
            if (given != null && (form == null || form == given) && i + 1 < args.count()) {
                form = given;
                amountIndex = ++i;
            } else if (command != Of.GETEX && args.is(i, "nx")) {
                ifAbsent = true;
            } else if (command != Of.GETEX && args.is(i, "xx")) {
                ifPresent = true;
            } else if (command != Of.GETEX && args.is(i, "keepttl")) {
                keepExpiry = true;
            } else if (command == Of.SET && args.is(i, "get")) {
                get = true;
            } else if (command == Of.SET && args.is(i, "ifeq") && ifEqual == null) {
                ifEqual = args.at(++i);
            } else if (command == Of.GETEX && args.is(i, "persist")) {
                persist = true;
            } else {
                throw Errors.SYNTAX;
            }
        }
        if ((ifAbsent && ifPresent)
                || (ifEqual != null && (ifAbsent || ifPresent))
                || (form != null && (keepExpiry || persist))) {
            throw Errors.SYNTAX;
        }
        if (form != null) {
            String name = command == Of.SET ? "set" : command == Of.GETEX ? "getex" : "msetex";
            deadline = form.positiveDeadline(args.longAt(amountIndex), now, name);
        }
        return this;
    }

    boolean allow(@Nullable Entry existing) {
        if (existing == null) {
            return !ifPresent && ifEqual == null;
        }
        return !ifAbsent && (ifEqual == null || ifEqual.equals(existing.value()));
    }

    long expiryFor(@Nullable Entry existing) {
        return keepExpiry && existing != null ? existing.expiresAt() : deadline;
    }
}
