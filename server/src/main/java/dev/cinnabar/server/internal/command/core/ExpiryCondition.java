package dev.cinnabar.server.internal.command.core;

import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.storage.store.Table;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The NX, XX, GT and LT options of the EXPIRE family. No expiry counts as infinitely late. */
public record ExpiryCondition(boolean ifNone, boolean ifAny, boolean ifLater, boolean ifEarlier) {
    public static final ExpiryCondition ALWAYS = new ExpiryCondition(false, false, false, false);

    public static ExpiryCondition parse(Args args, int first, int end) {
        if (first >= end) {
            return ALWAYS;
        }
        Set<String> given = new HashSet<>();
        for (int i = first; i < end; i++) {
            if (!List.of("nx", "xx", "gt", "lt").contains(args.keyword(i))) {
                throw Errors.unsupported("Unsupported option " + args.text(i));
            }
            given.add(args.keyword(i));
        }
        if (given.contains("nx") && given.size() > 1) {
            throw Errors.of("NX and XX, GT or LT options at the same time are not compatible");
        }
        if (given.contains("gt") && given.contains("lt")) {
            throw Errors.of("GT and LT options at the same time are not compatible");
        }
        return new ExpiryCondition(
                given.contains("nx"), given.contains("xx"), given.contains("gt"), given.contains("lt"));
    }

    public boolean allows(long current, long wanted) {
        boolean none = current == Table.NEVER;
        return (!ifNone || none)
                && (!ifAny || !none)
                && (!ifLater || wanted > current)
                && (!ifEarlier || wanted < current);
    }
}
