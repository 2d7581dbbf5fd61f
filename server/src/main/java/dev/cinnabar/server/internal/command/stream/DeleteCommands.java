package dev.cinnabar.server.internal.command.stream;

import static dev.cinnabar.server.internal.engine.Flag.FAST;
import static dev.cinnabar.server.internal.engine.Flag.WRITE;
import static dev.cinnabar.server.internal.engine.KeyAccess.DELETES;
import static dev.cinnabar.server.internal.engine.KeyAccess.UPDATES_AND_DELETES;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.storage.journal.Journal;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.KeyEvent;
import dev.cinnabar.server.internal.storage.store.ValueType;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * XDEL, XDELEX and XACKDEL. An instance is one request. The journal gets the last two as XACK and XDEL, which every replica
 * knows.
 */
final class DeleteCommands {
    private static final KeyEvent DELETE = KeyEvent.Kind.STREAM.event("xdel");
    private static final CommandException BAD_COUNT = Errors.of("Number of IDs must be a positive integer");
    private static final int NOT_FOUND = -1;
    private static final int DELETED = 1;
    private static final int STILL_REFERENCED = 2;
    private static final int OUTCOME_BYTES = 8;
    private static final int COMMAND_BYTES = 128;

    private final Session client;
    private final Args args;
    private final List<Bytes> deleted = new ArrayList<>();
    private final Map<Group, List<Bytes>> released = new LinkedHashMap<>();
    private DeletionPolicy references = DeletionPolicy.KEEPREF;
    private int firstId;
    private int idCount;

    private DeleteCommands(Session client, Args args) {
        this.client = client;
        this.args = args;
    }

    static void define(CommandTable table) {
        String options = DeletionPolicy.USAGE + " " + StreamId.LIST_USAGE;
        table.add("xdel", -3, "Deletes entries")
                .usage("<key> <id> ...")
                .flags(WRITE, FAST)
                .key(DELETES)
                .run(DeleteCommands::delete);
        table.add("xdelex", -5, "Deletes entries, minding the groups that refer to them")
                .usage("<key> " + options)
                .flags(WRITE, FAST)
                .key(DELETES)
                .run((client, args, reply) -> new DeleteCommands(client, args).run(false, reply));
        table.add("xackdel", -6, "Acknowledges entries and deletes them")
                .usage("<key> <group> " + options)
                .flags(WRITE, FAST)
                .key(UPDATES_AND_DELETES)
                .run((client, args, reply) -> new DeleteCommands(client, args).run(true, reply));
    }

    private static void delete(Session client, Args args, Reply reply) {
        Entry entry = client.db().write(args.at(1), ValueType.STREAM);
        if (entry == null) {
            reply.integer(0);
            return;
        }
        StreamValue stream = StreamValue.edit(entry);
        EntryCursor cursor = stream.cursor();
        int deleted = 0;
        for (StreamId id : StreamId.parseAll(args, 2, args.count())) {
            deleted += stream.delete(cursor, id) ? 1 : 0;
        }
        if (deleted > 0) {
            entry.changed(DELETE, deleted);
        }
        reply.integer(deleted);
    }

    private void run(boolean acknowledges, Reply reply) {
        Entry entry = acknowledges
                ? client.db().read(args.at(1), ValueType.STREAM)
                : client.db().write(args.at(1), ValueType.STREAM);
        parseOptions(acknowledges ? 3 : 2);
        Group group = acknowledges ? GroupCommands.find(entry, args.at(2)) : null;
        if (entry == null || (acknowledges && group == null)) {
            reply.array(idCount);
            for (int i = 0; i < idCount; i++) {
                reply.integer(NOT_FOUND);
            }
            return;
        }
        StreamId[] ids = StreamId.parseAll(args, firstId, firstId + idCount);
        client.requireRoom(reply, Reply.FRAMING_BYTES + (long) OUTCOME_BYTES * idCount);
        StreamValue stream = StreamValue.edit(entry);
        reserveJournal(stream, ids);
        EntryCursor cursor = stream.cursor();
        reply.array(idCount);
        try {
            for (int i = 0; i < idCount; i++) {
                reply.integer(apply(stream, cursor, group, ids[i], args.at(firstId + i)));
            }
        } finally {
            report(entry);
        }
    }

    private void parseOptions(int first) {
        boolean chosen = false;
        for (int at = first; at < args.count(); ) {
            DeletionPolicy named = DeletionPolicy.at(args, at);
            if (named != null && !chosen) {
                references = named;
                chosen = true;
                at++;
            } else if (args.is(at, "ids") && at + 1 < args.count()) {
                long count = args.longAtLeast(at + 1, 1, BAD_COUNT);
                firstId = at + 2;
                if (count > args.count() - firstId) {
                    throw Errors.of("The `numids` parameter must match the number of arguments");
                }
                idCount = (int) count;
                at = firstId + idCount;
            } else {
                throw Errors.SYNTAX;
            }
        }
        if (idCount == 0) {
            throw Errors.of("IDS option is required");
        }
    }

    private void reserveJournal(StreamValue stream, StreamId[] ids) {
        if (!client.isJournalled()) {
            return;
        }
        long commandBytes = (long) COMMAND_BYTES + args.at(1).length();
        long bytes = 2 * (commandBytes + args.payloadBytes() + (long) Journal.FRAMING_BYTES * ids.length);
        for (Group group : references == DeletionPolicy.DELREF ? stream.groups.values() : List.<Group>of()) {
            long idBytes = 0;
            for (int i = 0; i < ids.length; i++) {
                idBytes += group.isPending(ids[i])
                        ? Journal.FRAMING_BYTES + args.at(firstId + i).length()
                        : 0;
            }
            bytes += idBytes == 0 ? 0 : commandBytes + group.name.length() + idBytes;
        }
        client.engine().journal().reserve(bytes);
    }

    private int apply(StreamValue stream, EntryCursor cursor, @Nullable Group acknowledging, StreamId id, Bytes text) {
        if (acknowledging != null && !release(acknowledging, id, text)) {
            return NOT_FOUND;
        }
        if (references == DeletionPolicy.ACKED && stream.isReferenced(id)) {
            return STILL_REFERENCED;
        }
        if (references == DeletionPolicy.DELREF) {
            stream.groups.values().forEach(group -> release(group, id, text));
        }
        if (stream.delete(cursor, id)) {
            deleted.add(text);
            return DELETED;
        }
        return acknowledging == null ? NOT_FOUND : DELETED;
    }

    private boolean release(Group group, StreamId id, Bytes text) {
        boolean wasPending = group.release(id);
        if (wasPending) {
            released.computeIfAbsent(group, unused -> new ArrayList<>(List.of(args.at(1), group.name)))
                    .add(text);
        }
        return wasPending;
    }

    private void report(Entry entry) {
        released.values().forEach(words -> client.journalAs("XACK", words));
        if (deleted.isEmpty()) {
            entry.changedQuietly(null, released.size());
        } else {
            entry.changed(DELETE, deleted.size());
            deleted.add(0, args.at(1));
            client.journalAs("XDEL", deleted);
        }
    }
}
