package dev.cinnabar.server.internal.command.sort;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.engine.HashSlots;
import dev.cinnabar.server.internal.engine.KeyAccess;
import dev.cinnabar.server.internal.engine.KeySpec;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** The options of SORT. */
final class SortOptions {
    final List<KeyPattern> gets = new ArrayList<>();
    boolean descending;
    boolean alphabetical;
    long offset;
    long count = -1;

    @Nullable
    KeyPattern by;

    boolean unsorted;

    @Nullable
    Bytes target;

    SortOptions(Args args, boolean mayStore, boolean inCluster, BooleanSupplier mayReadAnyKey) {
        for (int i = 2; i < args.count(); i++) {
            switch (args.keyword(i)) {
                case "asc" -> descending = false;
                case "desc" -> descending = true;
                case "alpha" -> alphabetical = true;
                case "limit" -> {
                    args.at(i + 2); // a missing word is reported before a malformed one
                    offset = Math.max(0, args.longAt(++i));
                    count = args.longAt(++i);
                }
                case "by" -> {
                    by = new KeyPattern(args.at(++i));
                    unsorted |= !by.namesKeys();
                    confine("BY", inCluster && by.namesKeys(), args, i);
                    permit("BY", !by.namesKeys() || mayReadAnyKey.getAsBoolean());
                }
                case "get" -> {
                    gets.add(new KeyPattern(args.at(++i)));
                    confine("GET", inCluster && !args.is(i, "#"), args, i);
                    permit("GET", mayReadAnyKey.getAsBoolean());
                }
                case "store" -> {
                    if (!mayStore) {
                        throw Errors.SYNTAX;
                    }
                    target = args.at(++i);
                }
                default -> throw Errors.SYNTAX;
            }
        }
    }

    private static void confine(String option, boolean toOneSlot, Args args, int pattern) {
        if (toOneSlot && !HashSlots.staysWith(args.at(pattern), args.at(1))) {
            throw Errors.of(
                    option
                            + " option of SORT denied in Cluster mode when keys formed by the pattern may be in different slots.");
        }
    }

    private static void permit(String option, boolean allowed) {
        if (!allowed) {
            throw Errors.of(option + " option of SORT denied due to insufficient ACL permissions.");
        }
    }

    /** Visits the source, and the key of the last STORE, which is the one that counts. */
    static void findKeys(Args args, KeySpec.Visitor visitor) {
        visitor.key(1, KeyAccess.READS);
        int target = 0;
        for (int i = 2; i < args.count() - 1; i++) {
            if (args.is(i, "store")) {
                target = ++i;
            } else if (args.is(i, "by") || args.is(i, "get")) {
                i++;
            } else if (args.is(i, "limit")) {
                i += 2;
            }
        }
        if (target > 0) {
            visitor.key(target, KeyAccess.OVERWRITES);
        }
    }
}
