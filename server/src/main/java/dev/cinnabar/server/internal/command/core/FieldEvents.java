package dev.cinnabar.server.internal.command.core;

import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.storage.store.KeyEvent;
import java.util.stream.IntStream;

/** Adds a command's fields to the event of a hash, while subscribers are told of fields. */
public final class FieldEvents {
    private FieldEvents() {}

    /** The fields are every other argument from {@code first} up to {@code end}. */
    public static KeyEvent about(Session client, KeyEvent event, Args args, int first, int end) {
        return client.keyspace().reportsSubkeys()
                ? event.about(IntStream.iterate(first, at -> at < end, at -> at + 2)
                        .mapToObj(args::at)
                        .toList())
                : event;
    }

    /** The field is the argument after the key. */
    static KeyEvent aboutOne(Session client, KeyEvent event, Args args) {
        return about(client, event, args, 2, 3);
    }
}
