package dev.cinnabar.server.internal.command;

import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.resp.Args;
import dev.cinnabar.server.internal.store.Entry;
import dev.cinnabar.server.internal.store.KeyEvent;
import java.util.stream.IntStream;

/** For a command that adds several elements, and can run out of memory between two of them. */
final class PartialWrites {
    private PartialWrites() {}

    /** If the command stopped at an element after its {@code first}, reports and journals those that it did add. */
    static void reportIfStopped(Session client, Args args, int first, int reached, Entry entry, KeyEvent event) {
        if (reached < args.count() && reached > first) {
            client.journalAs(
                    args.text(0), IntStream.range(1, reached).mapToObj(args::at).toList());
            entry.changed(event);
        }
    }
}
