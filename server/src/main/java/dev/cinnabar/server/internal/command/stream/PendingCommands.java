package dev.cinnabar.server.internal.command.stream;

import static dev.cinnabar.server.internal.engine.Flag.FAST;
import static dev.cinnabar.server.internal.engine.Flag.READONLY;
import static dev.cinnabar.server.internal.engine.Flag.WRITE;
import static dev.cinnabar.server.internal.engine.KeyAccess.READS;
import static dev.cinnabar.server.internal.engine.KeyAccess.UPDATES;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.engine.Tip;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.ValueType;
import org.jspecify.annotations.Nullable;

/** Acknowledging and listing the entries that a group has delivered. */
final class PendingCommands {
    private PendingCommands() {}

    static void define(CommandTable table) {
        table.add("xack", -4, "Marks delivered entries as dealt with")
                .usage("<key> <group> <id> ...")
                .flags(WRITE, FAST)
                .key(UPDATES)
                .run(PendingCommands::acknowledge);
        table.add("xpending", -3, "Lists or sums up the entries that await acknowledgement")
                .usage("<key> <group> [[IDLE <min-idle-time:int>] <start> <end> <count:int> [<consumer>]]")
                .tips(Tip.NONDETERMINISTIC_OUTPUT)
                .flags(READONLY)
                .key(READS)
                .run(PendingCommands::pending);
    }

    static Group group(@Nullable Entry entry, Args args) {
        Group group = GroupCommands.find(entry, args.at(2));
        if (group == null) {
            throw GroupCommands.noKeyOrGroup(args.at(1), args.at(2), "");
        }
        return group;
    }

    private static void acknowledge(Session client, Args args, Reply reply) {
        Entry entry = client.db().read(args.at(1), ValueType.STREAM);
        Group group = GroupCommands.find(entry, args.at(2));
        if (entry == null || group == null) {
            reply.integer(0);
            return;
        }
        entry.edit();
        int released = 0;
        for (StreamId id : StreamId.parseAll(args, 3, args.count())) {
            released += group.release(id) ? 1 : 0;
        }
        entry.changedQuietly(null, released);
        reply.integer(released);
    }

    private static void pending(Session client, Args args, Reply reply) {
        if (args.count() == 3) {
            summarize(group(client.db().read(args.at(1), ValueType.STREAM), args), reply);
            return;
        }
        if (args.count() < 6 || args.count() > 9) {
            throw Errors.SYNTAX;
        }
        int start = args.is(3, "idle") ? 5 : 3;
        long minIdleMillis = start == 5 ? args.longAt(4) : 0;
        long limit = args.longAt(start + 2);
        StreamId.Range range = StreamId.Range.parse(args.at(start), args.at(start + 1));
        Group group = group(client.db().read(args.at(1), ValueType.STREAM), args);
        Consumer consumer = start + 3 < args.count() ? group.consumer(args.at(start + 3)) : null;
        if (consumer == null && start + 3 < args.count()) {
            reply.array(0);
            return;
        }
        int array = reply.defer();
        long count = 0;
        IdTable.Row listed = (consumer == null ? group.pending : consumer.pending).ceiling(range.first());
        for (; count < limit && listed.exists() && !listed.id().isAfter(range.last()); listed.next()) {
            IdTable.Row row = consumer == null ? listed : group.pending.ceiling(listed.id());
            if (group.idleMillis(row, client.now()) >= minIdleMillis) {
                reply.array(4);
                reply.bulk(row.id().text());
                reply.bulk(group.ownerName(row));
                reply.integer(group.owner(row) == null ? -1 : group.idleMillis(row, client.now()));
                reply.integer(row.get(Group.DELIVERIES));
                count++;
            }
        }
        reply.finishArray(array, count);
    }

    private static void summarize(Group group, Reply reply) {
        reply.array(4);
        reply.integer(group.pending.size());
        if (group.pending.size() == 0) {
            reply.nil();
            reply.nil();
            reply.nilArray();
            return;
        }
        reply.bulk(group.pending.ceiling(StreamId.MIN).id().text());
        reply.bulk(group.pending.lastId().text());
        int array = reply.defer();
        int owners = 0;
        for (Consumer consumer : group.consumers()) {
            if (consumer.pending.size() > 0) {
                reply.array(2);
                reply.bulk(consumer.name);
                reply.bulk(Bytes.of(consumer.pending.size()));
                owners++;
            }
        }
        reply.finishArray(array, owners);
    }
}
