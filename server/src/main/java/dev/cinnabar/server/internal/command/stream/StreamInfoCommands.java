package dev.cinnabar.server.internal.command.stream;

import static dev.cinnabar.server.internal.engine.Flag.READONLY;
import static dev.cinnabar.server.internal.engine.KeyAccess.READS;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.config.Dialect;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.engine.Tip;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.ValueType;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** XINFO. */
final class StreamInfoCommands {
    private static final int DEFAULT_LISTED = 10;

    private StreamInfoCommands() {}

    static void define(CommandTable table) {
        table.add("xinfo|stream", -3, "Describes a stream, and with FULL its entries and groups")
                .usage("<key> [FULL [COUNT <count:int>]]")
                .flags(READONLY)
                .key(2, READS)
                .run(StreamInfoCommands::stream);
        table.add("xinfo|groups", 3, "Describes a stream's groups")
                .usage("<key>")
                .flags(READONLY)
                .key(2, READS)
                .run(StreamInfoCommands::groups);
        table.add("xinfo|consumers", 4, "Describes a group's consumers")
                .usage("<key> <group>")
                .tips(Tip.NONDETERMINISTIC_OUTPUT)
                .flags(READONLY)
                .key(2, READS)
                .run(StreamInfoCommands::consumers);
    }

    private static Entry existing(Session client, Args args) {
        Entry entry = client.db().read(args.at(2), ValueType.STREAM);
        if (entry == null) {
            throw Errors.NO_SUCH_KEY;
        }
        return entry;
    }

    private static void stream(Session client, Args args, Reply reply) {
        StreamValue stream = StreamValue.of(existing(client, args));
        boolean full = args.count() > 3;
        boolean counted = args.count() == 6 && args.is(4, "count");
        if (full && !(args.is(3, "full") && (counted || args.count() == 4))) {
            throw CommandTable.badSubcommand(args);
        }
        long asked = counted ? args.longAt(5) : DEFAULT_LISTED;
        long limit = asked < 0 ? DEFAULT_LISTED : asked == 0 ? Long.MAX_VALUE : asked;
        Dialect dialect = client.engine().dialect();
        boolean extended = dialect.describesUnusedStreamFeatures() || stream.isRedisOnly();
        reply.map((full ? 9 : 10) + (extended ? 6 : 0));
        field(reply, "length").integer(stream.size());
        field(reply, "radix-tree-keys").integer(stream.entries.nodes.size());
        field(reply, "radix-tree-nodes").integer(stream.entries.nodes.size() + 1L);
        field(reply, "last-generated-id").bulk(stream.lastId.text());
        field(reply, "max-deleted-entry-id").bulk(stream.lastDeletedId.text());
        field(reply, "entries-added").integer(stream.entriesAdded);
        field(reply, "recorded-first-entry-id").bulk(stream.entries.firstId().text());
        if (extended) {
            producers(stream, client.now(), reply);
        }
        EntryCursor cursor = stream.cursor();
        if (full) {
            cursor.writeRange(StreamId.Range.ALL, false, limit, field(reply, "entries"));
            field(reply, "groups").array(stream.groups.size());
            stream.groups.values().forEach(group -> fullGroup(stream, group, dialect, extended, limit, reply));
        } else {
            field(reply, "groups").integer(stream.groups.size());
            entryOrNil(cursor.ceiling(StreamId.MIN), cursor, field(reply, "first-entry"));
            entryOrNil(cursor.floor(StreamId.MAX), cursor, field(reply, "last-entry"));
        }
    }

    private static void producers(StreamValue stream, long now, Reply reply) {
        Producers producers = stream.producers == null ? new Producers() : stream.producers;
        List<Bytes> names = producers.names(stream.window, now);
        long messages = 0;
        for (Bytes name : names) {
            messages += producers.messages(name, stream.window, now).size();
        }
        field(reply, "idmp-duration").integer(stream.window.seconds());
        field(reply, "idmp-maxsize").integer(stream.window.messages());
        field(reply, "pids-tracked").integer(names.size());
        field(reply, "iids-tracked").integer(messages);
        field(reply, "iids-added").integer(producers.added);
        field(reply, "iids-duplicates").integer(producers.duplicates);
    }

    private static void fullGroup(
            StreamValue stream, Group group, Dialect dialect, boolean extended, long limit, Reply reply) {
        reply.map(extended ? 8 : 7);
        field(reply, "name").bulk(group.name);
        progress(stream, group, dialect, reply);
        field(reply, "pel-count").integer(group.pending.size());
        if (extended) {
            field(reply, "nacked-count").integer(group.unowned());
        }
        pending(group, null, limit, reply);
        field(reply, "consumers").array(group.consumers().size());
        for (Consumer consumer : group.consumers()) {
            reply.map(5);
            field(reply, "name").bulk(consumer.name);
            field(reply, "seen-time").integer(consumer.seenAt);
            field(reply, "active-time").integer(consumer.activeAt);
            field(reply, "pel-count").integer(consumer.pending.size());
            pending(group, consumer, limit, reply);
        }
    }

    /** The pending entries of one consumer, or with their owners those of the whole group. */
    private static void pending(Group group, @Nullable Consumer consumer, long limit, Reply reply) {
        IdTable table = consumer == null ? group.pending : consumer.pending;
        long count = Math.min(limit, table.size());

        field(reply, "pending").array(count);
        IdTable.Row listed = table.ceiling(StreamId.MIN);
        for (long i = 0; i < count; i++, listed.next()) {
            IdTable.Row row = consumer == null ? listed : group.pending.ceiling(listed.id());
            reply.array(consumer == null ? 4 : 3);
            reply.bulk(row.id().text());
            if (consumer == null) {
                reply.bulk(group.ownerName(row));
            }
            reply.integer(row.get(Group.DELIVERED_AT));
            reply.integer(row.get(Group.DELIVERIES));
        }
    }

    private static void groups(Session client, Args args, Reply reply) {
        StreamValue stream = StreamValue.of(existing(client, args));
        reply.array(stream.groups.size());
        for (Group group : stream.groups.values()) {
            reply.map(6);
            field(reply, "name").bulk(group.name);
            field(reply, "consumers").integer(group.consumers().size());
            field(reply, "pending").integer(group.pending.size());
            progress(stream, group, client.engine().dialect(), reply);
        }
    }

    private static void consumers(Session client, Args args, Reply reply) {
        Group group = GroupCommands.named(existing(client, args), args);
        reply.array(group.consumers().size());
        for (Consumer consumer : group.consumers()) {
            reply.map(4);
            field(reply, "name").bulk(consumer.name);
            field(reply, "pending").integer(consumer.pending.size());
            field(reply, "idle").integer(Math.max(0, client.now() - consumer.seenAt));
            field(reply, "inactive")
                    .integer(consumer.activeAt == Consumer.NEVER_ACTIVE ? -1 : client.now() - consumer.activeAt);
        }
    }

    private static void progress(StreamValue stream, Group group, Dialect dialect, Reply reply) {
        field(reply, "last-delivered-id").bulk(group.lastDelivered.text());
        countOrNil(group.entriesRead == StreamValue.UNKNOWN ? null : group.entriesRead, field(reply, "entries-read"));
        countOrNil(stream.lag(group, dialect), field(reply, "lag"));
    }

    private static void countOrNil(@Nullable Long count, Reply reply) {
        if (count == null) {
            reply.nil();
        } else {
            reply.integer(count);
        }
    }

    private static void entryOrNil(boolean found, EntryCursor cursor, Reply reply) {
        if (found) {
            cursor.write(reply);
        } else {
            reply.nil();
        }
    }

    /** Writes a map's key, and returns the reply for its value. */
    private static Reply field(Reply reply, String name) {
        reply.bulk(name);
        return reply;
    }
}
