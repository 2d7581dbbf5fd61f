package dev.cinnabar.server.internal.command.core;

import dev.cinnabar.server.internal.base.bytes.Heap;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.KeyEvent;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** For a command that adds or removes several elements, and must not run out of memory between two of them. */
public final class PartialWrites {
    /** A request up to this size is not checked: the memory budget always leaves the heap that much room. */
    private static final int SMALL_BYTES = 16 * 1024;

    /** A request up to this size has no argument that needs several of the collector's regions side by side. */
    private static final int LARGE_BYTES = 512 * 1024;

    private PartialWrites() {}

    /** Refuses a request with several elements, before it changes anything, unless the heap has room for all. */
    public static void prevent(Session client, Args args, int second) {
        if (args.count() > second && (args.wire().length() == 0 || args.wire().length() > SMALL_BYTES)) {
            prevent(client, args.payloadBytes() + (long) Args.VIEW_BYTES * args.count(), () -> Stream.of(args));
        }
    }

    /**
     * Allows for a large array taking twice its size in the heap. Commands from a primary or the log are not refused.
     */
    static void prevent(Session client, long bytes, Supplier<Stream<Args>> requests) {
        if (!client.keyspace().isReplaying()) {
            Heap.require(2 * bytes);
            if (bytes > LARGE_BYTES) {
                Heap.requireArrays(requests.get()
                        .flatMapToLong(args -> IntStream.range(1, args.count())
                                .mapToLong(i -> 2L * args.at(i).length())));
            }
        }
    }

    /**
     * Another thread can still take the room that {@link #prevent} found. If the command then stopped at an element after
     * its {@code first}, reports and journals those that it did reach.
     */
    static void reportIfStopped(Session client, Args args, int first, int reached, Entry entry, KeyEvent event) {
        if (reached < args.count() && reached > first) {
            client.journalAs(
                    args.text(0), IntStream.range(1, reached).mapToObj(args::at).toList());
            entry.changed(event);
        }
    }
}
