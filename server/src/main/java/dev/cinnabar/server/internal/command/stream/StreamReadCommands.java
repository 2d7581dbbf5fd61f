package dev.cinnabar.server.internal.command.stream;

import static dev.cinnabar.server.internal.engine.Flag.BLOCKING;
import static dev.cinnabar.server.internal.engine.Flag.READONLY;
import static dev.cinnabar.server.internal.engine.Flag.WRITE;
import static dev.cinnabar.server.internal.engine.KeyAccess.READS;
import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Numbers;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.command.core.Deadlines;
import dev.cinnabar.server.internal.command.core.FullMemoryWrites;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.KeySpec;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.engine.Wait;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.Table;
import dev.cinnabar.server.internal.storage.store.ValueType;
import org.jspecify.annotations.Nullable;

/** XREAD and XREADGROUP. An instance is one request. */
final class StreamReadCommands {
    private static final long NO_BLOCKING = -1;
    private static final long NO_CLAIMS = -1;
    /** Room for the headers that are written last. */
    private static final int CLOSING_BYTES = 4 * Reply.FRAMING_BYTES;

    /** One stream to read. Without {@code after}, a group reads what it has not delivered yet. */
    private record Source(
            @Nullable Entry entry,
            @Nullable Group group,
            @Nullable StreamId after) {}

    private final Session client;
    private final Args args;
    private final boolean grouped;
    private long limit = Long.MAX_VALUE;
    private long deadline = NO_BLOCKING;
    private long minIdleMillis = NO_CLAIMS;

    /** When the first pending entry will have been idle for long enough. */
    private long nextClaimAt = Table.NEVER;

    private boolean acknowledged = true;
    private boolean hasDelivered;
    private int groupAt;
    private int firstKey;
    private int keyCount;

    private StreamReadCommands(Session client, Args args, boolean grouped) {
        this.client = client;
        this.args = args;
        this.grouped = grouped;
    }

    static void define(CommandTable table) {
        table.add("xread", -4, "Returns the entries after given IDs, or waits for some")
                .usage("[COUNT <count:int>] [BLOCK <milliseconds:int>] STREAMS (<key> ... <id> ...)")
                .flags(READONLY, BLOCKING)
                .keys(new KeySpec.Keyword("streams", 1, KeySpec.Extent.FIRST_HALF, READS))
                .run((client, args, reply) -> new StreamReadCommands(client, args, false).run(reply));
        table.add("xreadgroup", -7, "Delivers entries to a group's consumer, or waits for some")
                .usage("GROUP <group> <consumer> [COUNT <count:int>] [BLOCK <milliseconds:int>]"
                        + " [CLAIM <min-idle-time:int>] [NOACK] STREAMS (<key> ... <id> ...)")
                .flags(WRITE, BLOCKING)
                .keys(new KeySpec.Keyword("streams", 4, KeySpec.Extent.FIRST_HALF, READS))
                .keysFoundBy(StreamReadCommands::findKeys)
                .run((client, args, reply) -> new StreamReadCommands(client, args, true).run(reply));
    }

    /** A group or a consumer may be called "streams", so the options have to be stepped over. */
    private static void findKeys(Args args, KeySpec.Visitor visitor) {
        int at = 1;
        while (at < args.count() && !args.is(at, "streams")) {
            at += args.is(at, "group") ? 3 : args.is(at, "noack") ? 1 : 2;
        }
        int words = args.count() - at - 1;
        for (int i = 1; i <= words / 2 && words % 2 == 0; i++) {
            visitor.key(at + i, READS);
        }
    }

    private void run(Reply reply) {
        parseOptions();
        Source[] sources = new Source[keyCount];
        for (int i = 0; i < keyCount; i++) {
            sources[i] = source(args.at(firstKey + i), args.at(firstKey + keyCount + i));
        }
        int beforeReply = reply.mark();
        int streams = reply.defer();
        int served = 0;
        for (Source source : sources) {
            // An error would now hide the entries that the streams before this one have delivered.
            if (served > 0 && !hasRoomToDeliver(source, reply)) {
                break;
            }
            served += serve(source, reply) ? 1 : 0;
        }
        if (served > 0) {
            reply.finish(streams, reply.resp3() ? Reply.Aggregate.MAP : Reply.Aggregate.ARRAY, served);
            return;
        }
        reply.rollBack(beforeReply);
        if (deadline == NO_BLOCKING || !client.mayBlock()) {
            reply.nilArray();
        } else {
            block(sources);
        }
    }

    private void parseOptions() {
        int at = 1;
        while (!args.is(at, "streams")) {
            if (args.is(at, "count")) {
                long count = args.longAt(at + 1);
                limit = count > 0 ? count : Long.MAX_VALUE;
                at += 2;
            } else if (args.is(at, "block")) {
                deadline = Deadlines.afterMillis(client, args, at + 1);
                at += 2;
            } else if (args.is(at, "group") && at + 2 < args.count()) {
                requireGrouped("GROUP");
                groupAt = at + 1;
                at += 3;
            } else if (args.is(at, "claim") && at + 1 < args.count()) {
                requireGrouped("CLAIM");
                minIdleMillis =
                        Numbers.parse(args.at(at + 1), Errors.of("min-idle-time is not an integer or out of range"));
                if (minIdleMillis < 0) {
                    throw Errors.of("min-idle-time must be a positive integer");
                }
                at += 2;
            } else if (args.is(at, "noack")) {
                requireGrouped("NOACK");
                acknowledged = false;
                at++;
            } else {
                throw Errors.SYNTAX;
            }
        }
        firstKey = at + 1;
        int words = args.count() - firstKey;
        keyCount = words / 2;
        if (words == 0) {
            throw Errors.SYNTAX;
        }
        if (words % 2 != 0) {
            String others = grouped ? " or '>'" : client.engine().dialect().pick(", '+', or '$'", " or '$'");
            throw Errors.of("Unbalanced '%s' list of streams: for each stream key an ID%s must be specified."
                    .formatted(grouped ? "xreadgroup" : "xread", others));
        }
        if (grouped && groupAt == 0) {
            throw Errors.of("Missing GROUP option for XREADGROUP");
        }
    }

    private void requireGrouped(String option) {
        if (!grouped) {
            throw Errors.of("The " + option + " option is only supported by XREADGROUP. You called XREAD instead.");
        }
    }

    private Source source(Bytes key, Bytes id) {
        Entry entry = client.db().read(key, ValueType.STREAM);
        if (!grouped) {
            return new Source(entry, null, start(entry == null ? null : StreamValue.of(entry), id));
        }
        Group group = GroupCommands.find(entry, args.at(groupAt));
        if (group == null) {
            throw GroupCommands.noKeyOrGroup(key, args.at(groupAt), " in XREADGROUP with GROUP option");
        }
        if (id.is("$") || id.is("+")) {
            throw Errors.of("The " + id + " ID is meaningless in the context of XREADGROUP: you want to read the"
                    + " history of this consumer by specifying a proper ID, or use the > ID to get new messages. The "
                    + id + " ID would just return an empty result set.");
        }
        StreamId after = id.is(">") ? StreamId.MAX : StreamId.parse(id);
        return new Source(entry, group, after.equals(StreamId.MAX) ? null : after);
    }

    private StreamId start(@Nullable StreamValue stream, Bytes id) {
        if (id.is("$")) {
            return stream == null ? StreamId.MIN : stream.lastId;
        }
        if (id.is("+")) {
            if (stream == null || stream.size() == 0) {
                return StreamId.MIN;
            }
            return (client.engine().dialect().readsLastRemainingEntry() ? stream.entries.lastId() : stream.lastId)
                    .previous();
        }
        if (id.is(">")) {
            throw Errors.of("The > ID can be specified only when calling XREADGROUP using the GROUP <group>"
                    + " <consumer> option.");
        }
        return StreamId.parse(id);
    }

    private boolean hasRoomToDeliver(Source source, Reply reply) {
        return source.group == null
                || (client.hasRoom(
                                reply,
                                (long) CLOSING_BYTES
                                        + requireNonNull(source.entry).key().length())
                        && Delivery.isPossible(
                                client,
                                requireNonNull(source.entry),
                                source.group,
                                args.at(groupAt + 1),
                                1,
                                acknowledged && source.after == null));
    }

    /** Writes the key and its entries, unless there is nothing to report. */
    private boolean serve(Source source, Reply reply) {
        if (source.entry == null) {
            return false;
        }
        StreamValue stream = StreamValue.of(source.entry);
        StreamId after = source.after != null ? source.after : requireNonNull(source.group).lastDelivered;
        boolean history = source.group != null && source.after != null;
        boolean hasNew = !history && stream.entries.lastId().isAfter(after);
        boolean claims =
                !history && minIdleMillis != NO_CLAIMS && hasIdleEntry(source.entry, requireNonNull(source.group));
        boolean served = history || hasNew || claims;
        if (served) {
            if (!reply.resp3()) {
                reply.array(2);
            }
            reply.bulk(source.entry.key());
        }
        if (source.group != null) {
            client.requireRoom(reply, 0);
            Delivery delivery =
                    new Delivery(client, source.entry, source.group, args.at(groupAt + 1), 1, acknowledged && hasNew);
            try {
                if (history) {
                    deliverAgain(delivery, after.next(), reply);
                } else if (served) {
                    int array = reply.defer();
                    long count = claims ? deliverIdle(delivery, reply) : 0;
                    if (hasNew && count < limit && (count == 0 || (delivery.hasRoomFor(1) && delivery.mayAdd()))) {
                        count += deliverNew(delivery, after.next(), limit - count, reply);
                    }
                    reply.finishArray(array, count);
                }
            } finally {
                delivery.finish();
            }
        } else if (served) {
            stream.cursor().writeRange(new StreamId.Range(after.next(), StreamId.MAX), false, limit, reply);
        }
        return served;
    }

    /** Whether there is an entry to claim now. If there will be one later, it notes when. */
    private boolean hasIdleEntry(Entry entry, Group group) {
        // An error would hide what the streams before this one have delivered.
        if (group.bytesToIndex() > 0 && group.bytesToIndex() > FullMemoryWrites.bytesLeft(client)) {
            if (hasDelivered) {
                return false;
            }
            throw Errors.OUT_OF_MEMORY;
        }
        EntryCursor cursor = StreamValue.edit(entry).cursor();
        for (IdTable.Row indexed = group.byDelivery().ceiling(StreamId.MIN); indexed.exists(); indexed.next()) {
            if (cursor.find(Group.indexedId(indexed))) {
                if (!indexed.id().isAfter(group.lastIdlePlace(minIdleMillis, client.now()))) {
                    return true;
                }
                long deliveredAt = group.pending.ceiling(cursor.id()).get(Group.DELIVERED_AT);
                long due = Math.max(0, deliveredAt) + minIdleMillis;
                nextClaimAt = Math.min(nextClaimAt, due < 0 ? Table.NEVER : Math.max(due, client.now() + 1));
                break;
            }
        }
        return false;
    }

    /** Claims the entries that have been idle longest, and returns their number. Those that have left the stream stay pending. */
    private long deliverIdle(Delivery delivery, Reply reply) {
        Group group = delivery.group;
        EntryCursor cursor = delivery.stream.cursor();
        StreamId last = group.lastIdlePlace(minIdleMillis, client.now());
        long count = 0;
        IdTable.Row indexed = group.byDelivery().ceiling(StreamId.MIN);
        while (indexed.exists() && !indexed.id().isAfter(last) && count < limit && delivery.hasRoomFor(1)) {
            StreamId place = indexed.id();
            StreamId id = Group.indexedId(indexed);
            if (cursor.find(id)) {
                IdTable.Row row = group.pending.ceiling(id);
                long deliveries = row.get(Group.DELIVERIES);
                if (!write(cursor, reply, true, Math.max(0, client.now() - row.get(Group.DELIVERED_AT)), deliveries)) {
                    break;
                }
                delivery.assign(row, id, client.now(), Group.oneMore(deliveries));
                delivery.consumer.activeAt = client.now();
                count++;
            }
            indexed = group.byDelivery().ceiling(place.next());
        }
        return count;
    }

    /** Returns the number of entries delivered. */
    private long deliverNew(Delivery delivery, StreamId first, long most, Reply reply) {
        EntryCursor cursor = delivery.stream.cursor();
        long count = 0;
        for (boolean more = cursor.ceiling(first);
                more;
                more = ++count < most
                        && cursor.next()
                        && delivery.hasRoomFor(1)
                        && (!acknowledged || delivery.mayAdd())) {
            if (!write(cursor, reply, minIdleMillis != NO_CLAIMS, 0, 0)) {
                break;
            }
            StreamId id = cursor.id();
            delivery.stream.advance(delivery.group, id);
            if (acknowledged) {
                delivery.assign(delivery.group.pending.ceiling(id), id, client.now(), 1);
                delivery.consumer.activeAt = client.now();
            }
        }
        delivery.recordPosition();
        return count;
    }

    private void deliverAgain(Delivery delivery, StreamId first, Reply reply) {
        EntryCursor cursor = delivery.stream.cursor();
        int array = reply.defer();
        long count = 0;
        for (IdTable.Row own = delivery.consumer.pending.ceiling(first);
                own.exists() && count < limit && delivery.hasRoomFor(1);
                own.next()) {
            StreamId id = own.id();
            if (cursor.find(id)) {
                if (!write(cursor, reply, false, 0, 0)) {
                    break;
                }
                IdTable.Row row = delivery.group.pending.ceiling(id);
                delivery.assign(row, id, client.now(), Group.oneMore(row.get(Group.DELIVERIES)));
            } else if (!client.hasRoom(reply, 2L * CLOSING_BYTES)) {
                break;
            } else {
                reply.array(2);
                reply.bulk(id.text());
                reply.nilArray();
            }
            count++;
        }
        reply.finishArray(array, count);
    }

    /** Writes an entry that is about to be delivered, if the reply has room. With none for the first, the command fails. */
    private boolean write(EntryCursor cursor, Reply reply, boolean withHistory, long idleMillis, long deliveries) {
        int mark = reply.mark();
        cursor.write(reply, withHistory ? 2 : 0);
        if (withHistory) {
            reply.integer(idleMillis);
            reply.integer(deliveries);
        }
        if (client.hasRoom(reply, CLOSING_BYTES)) {
            hasDelivered = true;
            return true;
        } else if (!hasDelivered) {
            throw Errors.OUT_OF_MEMORY;
        }
        reply.rollBack(mark);
        return false;
    }

    /** The request is run again when a stream changes, so {@code $} has to become the ID that it means now. */
    private void block(Source[] sources) {
        Args retry = new Args();
        int firstId = firstKey + keyCount;
        for (int i = 0; i < args.count(); i++) {
            boolean latest = i >= firstId && args.is(i, "$");
            retry.add(latest ? requireNonNull(sources[i - firstId].after).text() : args.at(i));
        }
        Wait wait = client.engine().waits().blockOnKeys(client, retry, firstKey, keyCount, ValueType.STREAM, deadline);
        if (grouped) {
            wait.alsoWakeOnDeletion();
            client.engine().waits().retryAt(wait, nextClaimAt);
        }
    }
}
