package dev.cinnabar.server.internal.command.core;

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
    Comparison comparison;

    long deadline = Table.NEVER;

    private int operandIndex;
    private Deadlines.@Nullable Form form;
    private int amountIndex;

    /** Resets the options. One instance serves all commands, so that SET allocates nothing. */
    SetOptions none() {
        ifAbsent = false;
        ifPresent = false;
        get = false;
        keepExpiry = false;
        persist = false;
        comparison = null;
        form = null;
        deadline = Table.NEVER;
        return this;
    }

    SetOptions parse(Of command, Args args, int first, long now) {
        return parseWords(command, args, first).readDeadline(command, args, now);
    }

    /** As {@link #parse}, but leaves the time to {@link #readDeadline}. */
    SetOptions parseWords(Of command, Args args, int first) {
        none();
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
            } else if (command == Of.SET && comparison == null && Comparison.of(args.at(i)) != null) {
                comparison = Comparison.of(args.at(i));
                operandIndex = ++i;
                args.at(operandIndex); // throws if the operand is missing
            } else if (command == Of.GETEX && args.is(i, "persist")) {
                persist = true;
            } else {
                throw Errors.SYNTAX;
            }
        }
        if ((ifAbsent && ifPresent)
                || (comparison != null && (ifAbsent || ifPresent))
                || (form != null && (keepExpiry || persist))) {
            throw Errors.SYNTAX;
        }
        return this;
    }

    SetOptions readDeadline(Of command, Args args, long now) {
        if (form != null) {
            String name = command == Of.SET ? "set" : command == Of.GETEX ? "getex" : "msetex";
            deadline = form.positiveDeadline(args.longAt(amountIndex), now, name);
        }
        return this;
    }

    boolean allow(@Nullable Entry existing, Args args) {
        if (comparison != null) {
            return comparison.holds(existing, args.at(operandIndex));
        }
        return existing == null ? !ifPresent : !ifAbsent;
    }

    long expiryFor(@Nullable Entry existing) {
        return keepExpiry && existing != null ? existing.expiresAt() : deadline;
    }
}
