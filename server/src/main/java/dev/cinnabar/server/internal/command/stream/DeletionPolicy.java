package dev.cinnabar.server.internal.command.stream;

import dev.cinnabar.server.internal.base.resp.Args;
import org.jspecify.annotations.Nullable;

/** What deleting an entry does about the groups that still refer to it. */
enum DeletionPolicy {
    /** They keep it among their pending entries. */
    KEEPREF,
    /** It leaves their pending entries. */
    DELREF,
    /** It is deleted only once every group has read and acknowledged it. */
    ACKED;

    static final String USAGE = "[KEEPREF|DELREF|ACKED]";

    static @Nullable DeletionPolicy at(Args args, int index) {
        if (args.is(index, "keepref")) {
            return KEEPREF;
        }
        return args.is(index, "delref") ? DELREF : args.is(index, "acked") ? ACKED : null;
    }
}
