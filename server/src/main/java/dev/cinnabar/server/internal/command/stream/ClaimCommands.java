package dev.cinnabar.server.internal.command.stream;

import static dev.cinnabar.server.internal.engine.Flag.FAST;
import static dev.cinnabar.server.internal.engine.Flag.WRITE;
import static dev.cinnabar.server.internal.engine.KeyAccess.DELETES;
import static dev.cinnabar.server.internal.engine.KeyAccess.UPDATES;
import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.bytes.Numbers;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.engine.Tip;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.ValueType;
import java.util.ArrayList;
import java.util.List;

/** Taking over the entries that a group has delivered to another consumer. */
final class ClaimCommands {
    private static final int DEFAULT_CLAIMS = 100;
    private static final int LOOKS_PER_CLAIM = 10;
    private static final int ID_REPLY_BYTES = 2 * Reply.FRAMING_BYTES;
    private static final long LARGEST_CLAIM_COUNT = Long.MAX_VALUE / 16;
    private static final CommandException BAD_COUNT = Errors.of("COUNT must be > 0");

    /** What XCLAIM and XAUTOCLAIM do with an entry that they take. */
    private static final class Claim {
        long minIdleMillis;
        long deliveredAt;
        long deliveries = -1;
        boolean idsOnly;
        boolean forced;
        StreamId lastDelivered = StreamId.MIN;

        Claim(Args args, String command, long now) {
            minIdleMillis = number(args, 4, "min-idle-time", command);
            deliveredAt = now;
        }

        void parseOptions(Args args, int first, long now) {
            for (int at = first; at < args.count(); ) {
                String option = args.keyword(at);
                boolean flag = option.equals("force") || option.equals("justid");
                switch (flag || at + 1 < args.count() ? option : "") {
                    case "force" -> forced = true;
                    case "justid" -> idsOnly = true;
                    case "idle" -> deliveredAt = now - number(args, at + 1, "IDLE option", "XCLAIM");
                    case "time" -> deliveredAt = number(args, at + 1, "TIME option", "XCLAIM");
                    case "retrycount" -> deliveries = number(args, at + 1, "RETRYCOUNT option", "XCLAIM");
                    case "lastid" -> lastDelivered = StreamId.parse(args.at(at + 1));
                    default -> throw Errors.unsupported("Unrecognized XCLAIM option '" + args.at(at) + "'");
                }
                at += flag ? 1 : 2;
            }
            if (deliveredAt < 0 || deliveredAt > now) {
                deliveredAt = now; // the client's clock may differ from ours
            }
        }

        /** Gives the entry at {@code cursor} to the consumer, and writes it. */
        void take(Delivery delivery, IdTable.Row row, EntryCursor cursor, Reply reply) {
            StreamId id = cursor.id();
            long before = row.is(id) ? row.get(Group.DELIVERIES) : 1;
            delivery.assign(
                    row, id, deliveredAt, deliveries >= 0 ? deliveries : idsOnly ? before : Group.oneMore(before));
            delivery.consumer.activeAt = delivery.consumer.seenAt;
            if (idsOnly) {
                reply.bulk(id.text());
            } else {
                cursor.write(reply);
            }
        }

        private static long number(Args args, int index, String name, String command) {
            if (!Numbers.isLong(args.at(index))) {
                throw Errors.of("Invalid " + name + " argument for " + command);
            }
            return args.longAt(index);
        }
    }

    private ClaimCommands() {}

    static void define(CommandTable table) {
        table.add("xclaim", -6, "Gives pending entries to another consumer")
                .usage("<key> <group> <consumer> <min-idle-time> <id> ... [IDLE <milliseconds:int>]"
                        + " [TIME <unix-time-milliseconds:time>] [RETRYCOUNT <count:int>] [FORCE] [JUSTID]"
                        + " [LASTID <id>]")
                .tips(Tip.NONDETERMINISTIC_OUTPUT)
                .flags(WRITE, FAST)
                .key(UPDATES)
                .run(ClaimCommands::claim);
        table.add("xautoclaim", -6, "Finds long-pending entries and gives them to another consumer")
                .usage("<key> <group> <consumer> <min-idle-time> <start> [COUNT <count:int>] [JUSTID]")
                .tips(Tip.NONDETERMINISTIC_OUTPUT)
                .flags(WRITE, FAST)
                .key(DELETES)
                .run(ClaimCommands::autoClaim);
    }

    private static void claim(Session client, Args args, Reply reply) {
        Entry entry = client.db().read(args.at(1), ValueType.STREAM);
        Group group = PendingCommands.group(entry, args);
        Claim claim = new Claim(args, "XCLAIM", client.now());
        List<StreamId> ids = leadingIds(args, 5);
        claim.parseOptions(args, 5 + ids.size(), client.now());

        EntryCursor sizing = StreamValue.of(requireNonNull(entry)).cursor();
        long replyBytes = Reply.FRAMING_BYTES;
        for (StreamId id : ids) {
            replyBytes += !claim.idsOnly && sizing.find(id) ? sizing.replyBytes() : ID_REPLY_BYTES;
        }
        client.requireRoom(reply, replyBytes);
        Delivery delivery = new Delivery(client, entry, group, args.at(3), ids.size(), claim.forced);
        boolean advances = claim.lastDelivered.isAfter(group.lastDelivered);
        if (advances) {
            group.lastDelivered = claim.lastDelivered;
        }
        EntryCursor cursor = delivery.stream.cursor();
        int array = reply.defer();
        int taken = 0;
        for (StreamId id : ids) {
            IdTable.Row row = group.pending.ceiling(id);
            boolean exists = cursor.find(id);
            if (!exists && row.is(id)) {
                delivery.dropDeleted(row);
            } else if (exists
                    && (row.is(id) ? group.idleMillis(row, client.now()) >= claim.minIdleMillis : claim.forced)) {
                claim.take(delivery, row, cursor, reply);
                taken++;
            }
        }
        if (advances && taken == 0) {
            delivery.recordPosition();
        }
        delivery.finish();
        reply.finishArray(array, taken);
    }

    private static List<StreamId> leadingIds(Args args, int first) {
        List<StreamId> ids = new ArrayList<>();
        for (int i = first; i < args.count(); i++) {
            StreamId id = StreamId.parseOrNull(args.at(i));
            if (id == null) {
                break;
            }
            ids.add(id);
        }
        return ids;
    }

    private static void autoClaim(Session client, Args args, Reply reply) {
        Claim claim = new Claim(args, "XAUTOCLAIM", client.now());
        StreamId start = StreamId.parseStart(args.at(5));
        long limit = DEFAULT_CLAIMS;
        for (int at = 6; at < args.count(); ) {
            if (args.is(at, "justid")) {
                claim.idsOnly = true;
                at++;
            } else if (args.is(at, "count")) {
                limit = args.longAtLeast(at + 1, 1, BAD_COUNT);
                if (limit > LARGEST_CLAIM_COUNT) {
                    throw BAD_COUNT;
                }
                at += 2;
            } else {
                throw Errors.SYNTAX;
            }
        }
        Entry entry = client.db().read(args.at(1), ValueType.STREAM);
        Group group = PendingCommands.group(entry, args);
        Delivery delivery = new Delivery(client, requireNonNull(entry), group, args.at(3), 1, false);
        try {
            claimFrom(client, start, limit, claim, delivery, reply);
        } finally {
            delivery.finish();
        }
    }

    private static void claimFrom(
            Session client, StreamId start, long limit, Claim claim, Delivery delivery, Reply reply) {
        // The reply starts with the next cursor, so the entries are found first and written afterwards.
        EntryCursor cursor = delivery.stream.cursor();
        List<StreamId> idle = new ArrayList<>();
        List<StreamId> deleted = new ArrayList<>();
        IdTable.Row row = delivery.group.pending.ceiling(start);
        long looks = limit * LOOKS_PER_CLAIM;
        long replyBytes = 3L * ID_REPLY_BYTES;
        for (;
                looks > 0
                        && row.exists()
                        && idle.size() + deleted.size() < limit
                        && delivery.hasRoomFor(idle.size() + 1);
                looks--) {
            StreamId id = row.id();
            boolean exists = cursor.find(id);
            boolean isIdle = exists && delivery.group.idleMillis(row, claim.deliveredAt) >= claim.minIdleMillis;
            replyBytes += isIdle && !claim.idsOnly ? cursor.replyBytes() : isIdle || !exists ? ID_REPLY_BYTES : 0;
            if (idle.isEmpty() && deleted.isEmpty()) {
                client.requireRoom(reply, replyBytes);
            } else if (!client.hasRoom(reply, replyBytes)) {
                break;
            }
            if (!exists) {
                deleted.add(id);
                delivery.dropDeleted(row);
                continue;
            }
            if (isIdle) {
                idle.add(id);
            }
            row.next();
        }
        reply.array(3);
        reply.bulk((row.exists() ? row.id() : StreamId.MIN).text());
        reply.array(idle.size());
        for (StreamId id : idle) {
            cursor.find(id);
            claim.take(delivery, delivery.group.pending.ceiling(id), cursor, reply);
        }
        reply.array(deleted.size());
        deleted.forEach(id -> reply.bulk(id.text()));
    }
}
