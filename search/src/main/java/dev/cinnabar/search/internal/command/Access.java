package dev.cinnabar.search.internal.command;

import dev.cinnabar.search.internal.base.Errors;
import dev.cinnabar.search.internal.base.Strings;
import dev.cinnabar.search.internal.index.Catalog;
import dev.cinnabar.search.internal.index.Index;
import dev.cinnabar.search.internal.schema.Schema;
import dev.cinnabar.server.extension.Call;
import dev.cinnabar.server.extension.Slice;

/** Finds a command's index, and checks that the client may read its keys. */
final class Access {
    private Access() {}

    /** Returns the index that an argument names. */
    static Index index(Catalog catalog, Call call, int argument) {
        Index index = catalog.get(Strings.name(call.at(argument)));
        check(call, index.schema());
        return index;
    }

    /** A user needs a pattern that covers all keys with each prefix. One that matches the prefix and any ending stands for that. */
    static void check(Call call, Schema schema) {
        for (String prefix : schema.prefixes()) {
            if (!call.isReplayed() && !(mayRead(call, prefix) && mayRead(call, prefix + "\0\1\2\3"))) {
                throw Errors.of("NOPERM User does not have the required permissions to query the index");
            }
        }
    }

    private static boolean mayRead(Call call, String key) {
        return call.mayRead(Slice.of(Strings.bytes(key)));
    }
}
