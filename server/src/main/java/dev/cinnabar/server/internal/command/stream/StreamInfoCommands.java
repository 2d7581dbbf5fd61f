package dev.cinnabar.server.internal.command.stream;

import static dev.cinnabar.server.internal.engine.Flag.READONLY;
import static dev.cinnabar.server.internal.engine.KeyAccess.READS;

import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.engine.Tip;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.ValueType;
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
        reply.map(full ? 9 : 10);
        field(reply, "length").integer(stream.size());
        field(reply, "radix-tree-keys").integer(stream.entries.nodes.size());
        field(reply, "radix-tree-nodes").integer(stream.entries.nodes.size() + 1L);
        field(reply, "last-generated-id").bulk(stream.lastId.text());
        field(reply, "max-deleted-entry-id").bulk(stream.lastDeletedId.text());
        field(reply, "entries-added").integer(stream.entriesAdded);
        field(reply, "recorded-first-entry-id").bulk(stream.entries.firstId().text());
        EntryCursor cursor = stream.cursor();
        if (full) {
            cursor.writeRange(StreamId.Range.ALL, false, limit, field(reply, "entries"));
            field(reply, "groups").array(stream.groups.size());
            stream.groups.values().forEach(group -> fullGroup(stream, group, limit, reply));
        } else {
            field(reply, "groups").integer(stream.groups.size());
            entryOrNil(cursor.ceiling(StreamId.MIN), cursor, field(reply, "first-entry"));
            entryOrNil(cursor.floor(StreamId.MAX), cursor, field(reply, "last-entry"));
        }
    }

    private static void fullGroup(StreamValue stream, Group group, long limit, Reply reply) {
        reply.map(7);
        field(reply, "name").bulk(group.name);
        progress(stream, group, reply);
        pending(group, null, limit, reply);
        field(reply, "consumers").array(group.members().size());
        for (Member member : group.members()) {
            reply.map(5);
            field(reply, "name").bulk(member.name);
            field(reply, "seen-time").integer(member.seenAt);
            field(reply, "active-time").integer(member.activeAt);
            pending(group, member, limit, reply);
        }
    }

    /** The pending entries of one consumer, or with their owners those of the whole group. */
    private static void pending(Group group, @Nullable Member member, long limit, Reply reply) {
        IdTable table = member == null ? group.pending : member.pending;
        long count = Math.min(limit, table.size());
        field(reply, "pel-count").integer(table.size());
        field(reply, "pending").array(count);
        IdTable.Row listed = table.ceiling(StreamId.MIN);
        for (long i = 0; i < count; i++, listed.next()) {
            IdTable.Row row = member == null ? listed : group.pending.ceiling(listed.id());
            reply.array(member == null ? 4 : 3);
            reply.bulk(row.id().text());
            if (member == null) {
                reply.bulk(group.owner(row).name);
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
            field(reply, "consumers").integer(group.members().size());
            field(reply, "pending").integer(group.pending.size());
            progress(stream, group, reply);
        }
    }

    private static void consumers(Session client, Args args, Reply reply) {
        Group group = GroupCommands.named(existing(client, args), args);
        reply.array(group.members().size());
        for (Member member : group.members()) {
            reply.map(4);
            field(reply, "name").bulk(member.name);
            field(reply, "pending").integer(member.pending.size());
            field(reply, "idle").integer(Math.max(0, client.now() - member.seenAt));
            field(reply, "inactive")
                    .integer(member.activeAt == Member.NEVER_ACTIVE ? -1 : client.now() - member.activeAt);
        }
    }

    private static void progress(StreamValue stream, Group group, Reply reply) {
        field(reply, "last-delivered-id").bulk(group.lastDelivered.text());
        countOrNil(group.entriesRead == StreamValue.UNKNOWN ? null : group.entriesRead, field(reply, "entries-read"));
        countOrNil(stream.lag(group), field(reply, "lag"));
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
