package dev.cinnabar.search.internal.command;

import dev.cinnabar.search.internal.base.Errors;
import dev.cinnabar.search.internal.base.Strings;
import dev.cinnabar.search.internal.index.Catalog;
import dev.cinnabar.search.internal.index.Index;
import dev.cinnabar.search.internal.schema.Schema;
import dev.cinnabar.server.extension.Call;
import dev.cinnabar.server.extension.Slice;
import java.util.function.Predicate;

/** Finds a command's index, and checks that the client may read its keys. */
final class Access {
    private Access() {}

    /** Returns the index that an argument names. */
    static Index index(Catalog catalog, Call call, int argument) {
        Index index = catalog.get(Strings.name(call.at(argument)));
        check(call, index.schema());
        return index;
    }

    static void check(Call call, Schema schema) {
        check(call, schema, call::mayRead, "query the index");
    }

    static void checkDeletion(Call call, Schema schema) {
        check(call, schema, call::mayWrite, "delete the index's documents");
    }

    /**
     * A user must be allowed every key under each of the index's prefixes. That is tested with two keys: the bare
     * prefix, and the prefix with an unlikely ending.
     */
    private static void check(Call call, Schema schema, Predicate<Slice> permits, String action) {
        for (String prefix : schema.prefixes()) {
            if (!call.isReplayed() && !(permits.test(key(prefix)) && permits.test(key(prefix + "\0\1\2\3")))) {
                throw Errors.of("NOPERM User does not have the required permissions to " + action);
            }
        }
    }

    private static Slice key(String name) {
        return Slice.of(Strings.bytes(name));
    }
}
