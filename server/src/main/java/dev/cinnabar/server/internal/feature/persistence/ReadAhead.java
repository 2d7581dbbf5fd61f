package dev.cinnabar.server.internal.feature.persistence;

import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.RequestParser;
import dev.cinnabar.server.internal.storage.store.Table;

/** Warms the CPU's cache for the next commands of a log, so that their cache misses overlap. It changes nothing. */
final class ReadAhead {
    private static final int COMMANDS = 32;

    private final RequestParser parser = new RequestParser();
    private final Args args = new Args();
    private final long[] hashes = new long[COMMANDS];

    /** Takes each command's first argument for its key. Returns the position after the last command that it saw. */
    int prefetch(Table keys, byte[] buffer, int start, int end) {
        int at = start;
        int count = 0;
        while (count < COMMANDS && at < end && (buffer[at] == '*' || buffer[at] == '#')) {
            int next = buffer[at] == '#' ? LogReader.endOfLine(buffer, at, end) : parse(buffer, at, end);
            if (next == RequestParser.INCOMPLETE) {
                break;
            }
            if (buffer[at] == '*' && args.count() > 1) {
                hashes[count++] = args.at(1).hash64();
            }
            at = next;
        }
        keys.prefetch(hashes, count);
        return at;
    }

    private int parse(byte[] buffer, int start, int end) {
        try {
            parser.rewind();
            return parser.parse(buffer, start, end, args);
        } catch (CommandException damaged) {
            return RequestParser.INCOMPLETE; // replaying it gives the error
        }
    }
}
