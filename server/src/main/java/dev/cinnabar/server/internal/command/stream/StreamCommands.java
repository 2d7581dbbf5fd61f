package dev.cinnabar.server.internal.command.stream;

import static dev.cinnabar.server.internal.engine.Flag.DENYOOM;
import static dev.cinnabar.server.internal.engine.Flag.FAST;
import static dev.cinnabar.server.internal.engine.Flag.READONLY;
import static dev.cinnabar.server.internal.engine.Flag.WRITE;
import static dev.cinnabar.server.internal.engine.KeyAccess.DELETES;
import static dev.cinnabar.server.internal.engine.KeyAccess.INSPECTS;
import static dev.cinnabar.server.internal.engine.KeyAccess.READS;
import static dev.cinnabar.server.internal.engine.KeyAccess.UPDATES;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.command.core.PartialWrites;
import dev.cinnabar.server.internal.engine.Category;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.engine.Tip;
import dev.cinnabar.server.internal.rdb.Rdb;
import dev.cinnabar.server.internal.rdb.RdbCode;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.KeyEvent;
import dev.cinnabar.server.internal.storage.store.ValueType;
import java.util.ArrayList;
import java.util.List;

/** Adding, listing and trimming a stream's entries. It also defines the other families of stream commands. */
public final class StreamCommands implements CommandFamily {
    private static final String TRIM_USAGE = "(MAXLEN|MINID) [=|~] <threshold> [LIMIT <count:int>]";

    private static final KeyEvent ADD = KeyEvent.Kind.STREAM.event("xadd");
    private static final KeyEvent TRIM = KeyEvent.Kind.STREAM.event("xtrim");

    private static final KeyEvent SET_ID = KeyEvent.Kind.STREAM.event("xsetid");

    private final StreamSettings settings;

    public StreamCommands(Engine engine, Rdb rdb) {
        settings = new StreamSettings(engine.config());
        rdb.addReader(
                (in, type, database, key) -> StreamReader.read(in, type, StreamValue.create(database, key, settings)),
                RdbCode.STREAM_1,
                RdbCode.STREAM_2,
                RdbCode.STREAM_3,
                RdbCode.STREAM_4,
                RdbCode.STREAM_5);
        rdb.addWriter(entry -> entry.is(ValueType.STREAM), new StreamWriter());
    }

    @Override
    public void define(CommandTable table) {
        table.group("stream", Category.STREAM);
        table.add("xadd", -5, "Appends an entry")
                .usage("<key> [NOMKSTREAM] " + DeletionPolicy.USAGE
                        + " [IDMPAUTO <producer-id> | IDMP (<producer-id> <idempotent-id>)] [" + TRIM_USAGE
                        + "] (* | <id>) (<field> <value>) ...")
                .tips(Tip.NONDETERMINISTIC_OUTPUT)
                .flags(WRITE, DENYOOM, FAST)
                .key(UPDATES)
                .run(this::add);
        table.add("xlen", 2, "Counts the entries")
                .usage("<key>")
                .flags(READONLY, FAST)
                .key(INSPECTS)
                .run((client, args, reply) -> {
                    Entry entry = client.db().read(args.at(1), ValueType.STREAM);
                    reply.integer(entry == null ? 0 : entry.size());
                });
        table.add("xrange", -4, "Returns the entries between two IDs")
                .usage("<key> <start> <end> [COUNT <count:int>]")
                .flags(READONLY)
                .key(READS)
                .run((client, args, reply) -> range(client, args, reply, false));
        table.add("xrevrange", -4, "Returns the entries between two IDs, newest first")
                .usage("<key> <end> <start> [COUNT <count:int>]")
                .flags(READONLY)
                .key(READS)
                .run((client, args, reply) -> range(client, args, reply, true));
        table.add("xtrim", -4, "Deletes the oldest entries")
                .usage("<key> " + TRIM_USAGE + " " + DeletionPolicy.USAGE)
                .tips(Tip.NONDETERMINISTIC_OUTPUT)
                .flags(WRITE)
                .key(DELETES)
                .run(this::trim);
        table.add("xsetid", -3, "Sets the last ID and the counts that go with it")
                .usage("<key> <last-id> [ENTRIESADDED <count:int>] [MAXDELETEDID <id>]")
                .flags(WRITE, DENYOOM, FAST)
                .key(UPDATES)
                .run(StreamCommands::setId);
        StreamReadCommands.define(table);
        DeleteCommands.define(table);
        ProducerCommands.define(table);
        GroupCommands.define(table, settings);
        PendingCommands.define(table);
        ClaimCommands.define(table);
        NackCommand.define(table);
        StreamInfoCommands.define(table);
    }

    private void add(Session client, Args args, Reply reply) {
        Trim trim = new Trim();
        Idempotency idempotency = null;
        boolean mayCreate = true;
        int idAt = 2;
        while (idAt < args.count() && !args.is(idAt, "*")) {
            boolean noCreation = args.is(idAt, "nomkstream");
            int next = noCreation ? idAt + 1 : trim.parseOption(args, idAt);
            if (next == idAt) {
                next += Idempotency.wordsAt(args, idAt);
                if (next == idAt) {
                    break;
                }
                if (idempotency != null) {
                    throw Errors.unsupported("syntax error, IDMP/IDMPAUTO specified multiple times");
                }
                idempotency = new Idempotency(args, idAt);
            }
            mayCreate &= !noCreation;
            idAt = next;
        }
        boolean automatic = idAt == args.count() || args.is(idAt, "*");
        boolean openSequence = !automatic && hasOpenSequence(args.at(idAt));
        StreamId asked = automatic ? new StreamId(client.now(), 0) : askedId(args.at(idAt), openSequence);
        if (idempotency != null && !automatic && !client.keyspace().isReplaying()) {
            throw Errors.unsupported("syntax error, IDMP/IDMPAUTO can be used only with auto-generated IDs");
        }
        trim.check(client, false);
        checkEntry(args, idAt + 1, !automatic && !openSequence && asked.equals(StreamId.MIN));

        Entry entry = client.db().write(args.at(1), ValueType.STREAM);
        if (entry == null && !mayCreate) {
            reply.nil();
            return;
        }
        if (idempotency != null) {
            idempotency.nameByContent(args, idAt + 1);
            StreamId original = entry == null
                    ? null
                    : idempotency.original(client, StreamValue.of(entry), automatic ? null : asked);
            if (entry != null && original != null) {
                idempotency.countDuplicate(client, entry, original);
                reply.bulk(original.text());
                return;
            }
            PartialWrites.prevent(client, args, 0); // the names are stored after the entry
            if (client.isJournalled()) {
                client.engine()
                        .journal()
                        .reserve(args.copyBytes() + 2L * args.at(1).length());
            }
        }
        entry = entry == null ? StreamValue.create(client.db(), args.at(1), settings) : entry;
        StreamValue stream = StreamValue.edit(entry);
        StreamId id = newId(stream.lastId, asked, automatic, openSequence);
        stream.entries.append(id, args, idAt + 1, settings.nodeLimits);
        stream.lastId = id;
        stream.entriesAdded++;
        if (idempotency != null) {
            idempotency.remember(stream, id, client.now());
            client.engine().mixedReplication().unknownToValkey("an idempotent XADD");
        }
        long trimmed = trim.apply(client, stream, settings.nodeLimits);
        entry.changed(ADD);
        if (trimmed > 0) {
            client.db().announce(args.at(1), TRIM);
        }
        Bytes idText = id.text();
        if (client.isJournalled() && idempotency != null) {
            journalAdd(client, args, idAt, idText, new ArrayList<>(List.of(args.at(1))), idAt);
            idempotency.journal(client, args.at(1), idText); // before the trim, as it needs the entry
            if (trimmed > 0) {
                trim.journal(client, args.at(1), stream, trimmed);
            }
        } else if (client.isJournalled() && trim.needsRewriting()) {
            journalAdd(client, args, idAt, idText, keyAndOutcome(args, trim, stream), idAt);
            trim.journalSideEffects(client, args.at(1), stream);
        } else if (client.isJournalled() && (automatic || openSequence)) {
            journalAdd(client, args, idAt, idText, new ArrayList<>(args.count()), 1);
        }
        reply.bulk(idText);
    }

    private static boolean hasOpenSequence(Bytes id) {
        return id.length() > 2 && id.at(id.length() - 2) == '-' && id.at(id.length() - 1) == '*';
    }

    private static StreamId askedId(Bytes text, boolean openSequence) {
        if (!openSequence) {
            return StreamId.parse(text);
        }
        byte[] closed = text.toArray();
        closed[closed.length - 1] = '0';
        return StreamId.parse(new Bytes(closed));
    }

    private static void checkEntry(Args args, int firstField, boolean zeroId) {
        int words = args.count() - firstField;
        if (words < 2 || words % 2 != 0) {
            throw Errors.wrongArity("xadd");
        }
        if (zeroId) {
            throw Errors.of("The ID specified in XADD must be greater than 0-0");
        }
        if (Entries.payloadBytes(args, firstField) > Entries.MAX_BYTES) {
            throw Errors.of("Elements are too large to be stored");
        }
    }

    private static StreamId newId(StreamId last, StreamId asked, boolean automatic, boolean openSequence) {
        if (asked.isAfter(last)) {
            return asked;
        }
        if (last.equals(StreamId.MAX)) {
            throw Errors.of("The stream has exhausted the last possible ID, unable to add more items");
        }
        StreamId next = last.next();
        if (automatic || (openSequence && next.millis() == asked.millis())) {
            return next;
        }
        throw Errors.of("The ID specified in XADD is equal or smaller than the target stream top item");
    }

    /** Journals {@code words}, followed by the arguments from {@code from} on with the ID that was chosen. */
    private static void journalAdd(Session client, Args args, int idAt, Bytes id, List<Bytes> words, int from) {
        for (int i = from; i < args.count(); i++) {
            words.add(i == idAt ? id : args.at(i));
        }
        client.journalAs("XADD", words);
    }

    private static List<Bytes> keyAndOutcome(Args args, Trim trim, StreamValue stream) {
        List<Bytes> words = new ArrayList<>(args.count() + 1);
        words.add(args.at(1));
        trim.addOutcome(words, stream.entries);
        return words;
    }

    private static void range(Session client, Args args, Reply reply, boolean backwards) {
        StreamId.Range range = StreamId.Range.parse(args.at(backwards ? 3 : 2), args.at(backwards ? 2 : 3));
        long limit = Long.MAX_VALUE;
        for (int i = 4; i < args.count(); i += 2) {
            if (!args.is(i, "count")) {
                throw Errors.SYNTAX;
            }
            limit = args.longAt(i + 1);
        }
        Entry entry = client.db().read(args.at(1), ValueType.STREAM);
        if (entry == null) {
            reply.array(0);
        } else if (limit <= 0) {
            reply.nilArray();
        } else {
            StreamValue.of(entry).cursor().writeRange(range, backwards, limit, reply);
        }
    }

    private void trim(Session client, Args args, Reply reply) {
        Trim trim = new Trim();
        for (int at = 2, next; at < args.count(); at = next) {
            next = trim.parseOption(args, at);
            if (next == at) {
                throw Errors.SYNTAX;
            }
        }
        trim.check(client, true);
        Entry entry = client.db().write(args.at(1), ValueType.STREAM);
        long trimmed = entry == null ? 0 : trim.apply(client, StreamValue.edit(entry), settings.nodeLimits);
        // A primary sends only the trims that removed something. Redis 8.8 misstates MINID ~ with DELREF or ACKED.
        refuseIf(trimmed == 0 && client.kind() == Session.Kind.PRIMARY, "the primary's trim removes nothing here");
        if (entry != null && trimmed > 0) {
            entry.changed(TRIM, trimmed);
            if (trim.needsRewriting()) {
                trim.journal(client, args.at(1), StreamValue.of(entry), trimmed);
            }
        }
        reply.integer(trimmed);
    }

    private static void setId(Session client, Args args, Reply reply) {
        StreamId id = StreamId.parse(args.at(2));
        long added = StreamValue.UNKNOWN;
        StreamId lastDeleted = StreamId.MIN;
        for (int i = 3; i < args.count(); i += 2) {
            if (args.is(i, "entriesadded")) {
                added = args.longAt(i + 1);
                refuseIf(added < 0, "entries_added must be positive");
            } else if (args.is(i, "maxdeletedid")) {
                lastDeleted = StreamId.parse(args.at(i + 1));
                refuseBelow(id, lastDeleted, "the provided max_deleted_entry_id");
            } else {
                throw Errors.SYNTAX;
            }
        }
        Entry entry = StreamValue.existing(client, args.at(1));
        StreamValue stream = StreamValue.edit(entry);
        refuseBelow(id, stream.lastDeletedId, "current max_deleted_entry_id");
        refuseBelow(id, stream.entries.lastId(), "the target stream top item");
        refuseIf(
                added != StreamValue.UNKNOWN && added < stream.size(),
                "The entries_added specified in XSETID is smaller than the target stream length");
        stream.lastId = id;
        stream.entriesAdded = added == StreamValue.UNKNOWN ? stream.entriesAdded : added;
        stream.lastDeletedId = lastDeleted.equals(StreamId.MIN) ? stream.lastDeletedId : lastDeleted;
        entry.changedQuietly(SET_ID, 1);
        reply.ok();
    }

    private static void refuseBelow(StreamId id, StreamId floor, String floorName) {
        refuseIf(floor.isAfter(id), "The ID specified in XSETID is smaller than " + floorName);
    }

    private static void refuseIf(boolean wrong, String message) {
        if (wrong) {
            throw Errors.of(message);
        }
    }
}
