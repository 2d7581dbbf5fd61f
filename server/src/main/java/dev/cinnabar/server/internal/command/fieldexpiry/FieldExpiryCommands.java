package dev.cinnabar.server.internal.command.fieldexpiry;

import static dev.cinnabar.server.internal.engine.Flag.DENYOOM;
import static dev.cinnabar.server.internal.engine.Flag.FAST;
import static dev.cinnabar.server.internal.engine.Flag.READONLY;
import static dev.cinnabar.server.internal.engine.Flag.WRITE;
import static dev.cinnabar.server.internal.engine.KeyAccess.INSERTS;
import static dev.cinnabar.server.internal.engine.KeyAccess.READS;
import static dev.cinnabar.server.internal.engine.KeyAccess.READS_AND_UPDATES;
import static dev.cinnabar.server.internal.engine.KeyAccess.UPDATES;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.command.core.Deadlines;
import dev.cinnabar.server.internal.command.core.FieldEvents;
import dev.cinnabar.server.internal.command.core.HashCommands;
import dev.cinnabar.server.internal.command.core.PartialWrites;
import dev.cinnabar.server.internal.engine.Category;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Info;
import dev.cinnabar.server.internal.engine.KeyAccess;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.rdb.Rdb;
import dev.cinnabar.server.internal.rdb.RdbCode;
import dev.cinnabar.server.internal.storage.store.Database;
import dev.cinnabar.server.internal.storage.store.KeyEvent;
import dev.cinnabar.server.internal.storage.store.Table;
import dev.cinnabar.server.internal.storage.store.ValueType;
import dev.cinnabar.server.internal.storage.value.HashValue;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Setting, reading and removing the deadlines of a hash's fields. */
public final class FieldExpiryCommands implements CommandFamily {
    private static final String FIELDS = "FIELDS (<numfields:int> <field> ...)";

    private static final KeyEvent SET = KeyEvent.Kind.HASH.event("hset");
    private static final int NO_FIELD = -2;
    private static final int NO_DEADLINE = -1;
    private static final int REFUSED = 0;
    private static final int CHANGED = 1;
    private static final int DELETED = 2;
    private static final int FIELDS_PER_EFFECT = 1024;

    public FieldExpiryCommands(Engine engine, Rdb rdb) {
        ExpiringHashCodec codec = new ExpiringHashCodec(false);
        rdb.addReader(
                codec,
                RdbCode.HASH_EXPIRING,
                ExpiringHashCodec.EARLY_REDIS_LISTPACK,
                RdbCode.REDIS_HASH_EXPIRING,
                RdbCode.REDIS_HASH_EXPIRING_LISTPACK);
        rdb.addWriter(entry -> entry.fieldsDueAt() != Table.NEVER, codec);

        engine.keyspace().onExpiredFields((database, key, fields) -> journalRemoval(engine, database, key, fields));
        engine.info()
                .add(
                        Info.Section.STATS,
                        fields -> fields.add(
                                engine.dialect().pick("expired_subkeys", "expired_fields"),
                                engine.keyspace().stats().expiredFields()));
    }

    private static void journalRemoval(Engine engine, int database, Bytes key, List<Bytes> fields) {
        for (int from = 0; from < fields.size() && engine.journal().recordsRemovals(); from += FIELDS_PER_EFFECT) {
            List<Bytes> words = new ArrayList<>(List.of(Bytes.of("HDEL"), key));
            words.addAll(fields.subList(from, Math.min(fields.size(), from + FIELDS_PER_EFFECT)));
            engine.journal().appendRemoval(database, words);
        }
    }

    @Override
    public void define(CommandTable table) {
        table.group("hash", Category.HASH);
        setter(table, "hexpire", Deadlines.Form.EX, "Makes fields expire in some seconds");
        setter(table, "hpexpire", Deadlines.Form.PX, "Makes fields expire in some milliseconds");
        setter(table, "hexpireat", Deadlines.Form.EXAT, "Makes fields expire at a Unix second");
        setter(table, "hpexpireat", Deadlines.Form.PXAT, "Makes fields expire at a Unix millisecond");
        getter(table, "httl", Deadlines.Form.EX, "Returns the seconds that fields have left");
        getter(table, "hpttl", Deadlines.Form.PX, "Returns the milliseconds that fields have left");
        getter(table, "hexpiretime", Deadlines.Form.EXAT, "Returns the Unix seconds at which fields expire");
        getter(table, "hpexpiretime", Deadlines.Form.PXAT, "Returns the Unix milliseconds at which fields expire");
        table.add("hpersist", -5, "Removes fields' expiry")
                .usage("<key> " + FIELDS)
                .flags(WRITE, FAST)
                .key(UPDATES)
                .member(4)
                .run(FieldExpiryCommands::persist);
        table.add("hgetex", -5, "Returns fields' values and sets their expiry")
                .usage("<key> [" + Deadlines.USAGE + " | PERSIST] " + FIELDS)
                .flags(WRITE, FAST)
                .key(READS_AND_UPDATES)
                .run(FieldExpiryCommands::getAndExpire);
        table.add("hgetdel", -5, "Returns fields' values and deletes them")
                .usage("<key> " + FIELDS)
                .flags(WRITE, FAST)
                .key(KeyAccess.TAKES)
                .run(FieldExpiryCommands::getAndDelete);
        table.add("hsetex", -6, "Sets fields together with their expiry")
                .usage("<key> [NX|XX] [FNX|FXX] [" + Deadlines.USAGE + " | KEEPTTL]"
                        + " FIELDS (<numfields:int> (<field> <value>) ...)")
                .flags(WRITE, DENYOOM, FAST)
                .key(INSERTS)
                .member(6)
                .run(FieldExpiryCommands::setAndExpire);
    }

    private static void setter(CommandTable table, String name, Deadlines.Form form, String summary) {
        table.add(name, -6, summary)
                .usage("<key> " + form.usage() + " [NX|XX|GT|LT] " + FIELDS)
                .flags(WRITE, FAST)
                .key(UPDATES)
                .member(5)
                .run((client, args, reply) -> expire(client, args, reply, form, name));
    }

    private static void getter(CommandTable table, String name, Deadlines.Form form, String summary) {
        table.add(name, -5, summary)
                .usage("<key> " + FIELDS)
                .flags(READONLY, FAST)
                .key(READS)
                .member(4)
                .run((client, args, reply) -> timeLeft(client, args, reply, form, name));
    }

    private static @Nullable HashValue write(Session client, Args args) {
        return HashValue.of(client.db().write(args.at(1), ValueType.HASH));
    }

    private static long deadlineOf(@Nullable HashValue hash, Bytes field) {
        return hash == null ? HashValue.ABSENT : hash.deadline(field);
    }

    private static void expire(Session client, Args args, Reply reply, Deadlines.Form form, String name) {
        FieldOptions options = FieldSyntax.of(client).expiry(client, args, form, name);
        long deadline = options.deadline(client, args, name);
        client.requireRoom(reply, (long) Reply.FRAMING_BYTES * args.count());
        HashValue hash = write(client, args);
        FieldExpiryUpdate update = new FieldExpiryUpdate(client, args.at(1), deadline);
        reply.array((long) options.end - options.first);
        for (int i = options.first; i < options.end; i++) {
            long current = deadlineOf(hash, args.at(i));
            if (hash == null || current == HashValue.ABSENT) {
                reply.integer(NO_FIELD);
            } else if (options.condition.allows(current, deadline)) {
                update.apply(hash, args.at(i));
                reply.integer(update.deletes ? DELETED : CHANGED);
            } else {
                reply.integer(REFUSED);
            }
        }
        update.finish(hash);
    }

    private static void timeLeft(Session client, Args args, Reply reply, Deadlines.Form form, String name) {
        FieldSyntax.of(client).checkFields(client, args, name);
        int first = FieldSyntax.FIRST_FIELD;
        HashValue hash = HashValue.of(client.db().read(args.at(1), ValueType.HASH));
        reply.array((long) args.count() - first);
        for (int i = first; i < args.count(); i++) {
            long deadline = deadlineOf(hash, args.at(i));
            if (deadline == HashValue.ABSENT) {
                reply.integer(NO_FIELD);
            } else {
                reply.integer(deadline == Table.NEVER ? NO_DEADLINE : form.amount(deadline, client.now()));
            }
        }
    }

    private static void persist(Session client, Args args, Reply reply) {
        FieldSyntax.of(client).checkFields(client, args, "hpersist");
        int first = FieldSyntax.FIRST_FIELD;
        client.requireRoom(reply, (long) Reply.FRAMING_BYTES * args.count());
        HashValue hash = write(client, args);
        FieldExpiryUpdate update = new FieldExpiryUpdate(client, args.at(1), Table.NEVER);
        reply.array((long) args.count() - first);
        for (int i = first; i < args.count(); i++) {
            long current = deadlineOf(hash, args.at(i));
            if (hash == null || current == HashValue.ABSENT) {
                reply.integer(NO_FIELD);
            } else if (current == Table.NEVER) {
                reply.integer(NO_DEADLINE);
            } else {
                update.apply(hash, args.at(i));
                reply.integer(CHANGED);
            }
        }
        update.finish(hash);
    }

    private static void getAndExpire(Session client, Args args, Reply reply) {
        FieldOptions options = FieldSyntax.of(client).access(client, args, false);
        HashValue hash = HashValue.of(client.db().read(args.at(1), ValueType.HASH));
        long deadline = options.deadline(client, args, "hgetex");
        requireRoomForValues(client, hash, args, options.first, options.end, reply);
        FieldExpiryUpdate update = new FieldExpiryUpdate(client, args.at(1), deadline);
        reply.array((long) options.end - options.first);
        for (int i = options.first; i < options.end; i++) {
            Bytes value = hash == null ? null : hash.get(args.at(i));
            reply.bulkOrNil(value);
            if (hash != null
                    && value != null
                    && (deadline != Table.NEVER || (options.untimed && hash.deadline(args.at(i)) != Table.NEVER))) {
                update.apply(hash, args.at(i));
            }
        }
        update.finish(hash);
    }

    /** For a write that answers with the values of the fields from {@code first} up to {@code end}. */
    private static void requireRoomForValues(
            Session client, @Nullable HashValue hash, Args args, int first, int end, Reply reply) {
        long bytes = Reply.FRAMING_BYTES;
        for (int i = first; i < end; i++) {
            Bytes value = hash == null ? null : hash.get(args.at(i));
            bytes += Reply.FRAMING_BYTES + (value == null ? 0L : value.length());
        }
        client.requireRoom(reply, bytes);
    }

    private static void getAndDelete(Session client, Args args, Reply reply) {
        FieldSyntax.of(client).checkFields(client, args, "hgetdel");
        int first = FieldSyntax.FIRST_FIELD;
        HashValue hash = write(client, args);
        requireRoomForValues(client, hash, args, first, args.count(), reply);
        reply.array((long) args.count() - first);
        List<Bytes> removed = new ArrayList<>();
        int i = first;
        try {
            for (; i < args.count(); i++) {
                reply.bulkOrNil(hash == null ? null : hash.get(args.at(i)));
                if (hash != null && hash.remove(args.at(i))) {
                    removed.add(args.at(i));
                }
            }
        } finally {
            // If the heap ran out, the journal gets only the fields that were reached.
            if (hash != null && !removed.isEmpty()) {
                hash.entry().changed(HashCommands.DELETE.about(removed), removed.size());
                if (client.isJournalled()) {
                    client.journalAs(
                            "HDEL",
                            IntStream.concat(IntStream.of(1), IntStream.range(first, i))
                                    .mapToObj(args::at)
                                    .toList());
                }
            }
        }
    }

    private static void setAndExpire(Session client, Args args, Reply reply) {
        FieldOptions options = FieldSyntax.of(client).access(client, args, true);
        HashValue hash = write(client, args);
        if (options.keyExists != null && options.keyExists != (hash != null)) {
            reply.integer(false);
            return;
        }
        long deadline = options.deadline(client, args, "hsetex");
        for (int i = options.first; i < options.end && options.fieldsExist != null; i += 2) {
            if (options.fieldsExist != (hash != null && hash.contains(args.at(i)))) {
                reply.integer(false);
                return;
            }
        }
        if (client.keyspace().isPast(deadline)) {
            setExpired(client, args, hash, deadline, options);
        } else {
            PartialWrites.prevent(client, args, options.first + 2);
            set(client, args, hash == null ? HashValue.open(client.db(), args.at(1)) : hash, deadline, options);
        }
        reply.integer(true);
    }

    private static void set(Session client, Args args, HashValue hash, long deadline, FieldOptions options) {
        int end = options.first;
        try {
            for (; end < options.end; end += 2) {
                hash.put(args.at(end), args.at(end + 1), options.untimed ? HashValue.KEEP : deadline);
            }
        } finally {
            // If memory ran out after all, because another thread took it, only the fields that were set are
            // journalled.
            if (end > options.first) {
                reportSet(client, args, end, hash, deadline, options);
            }
        }
    }

    private static void reportSet(
            Session client, Args args, int end, HashValue hash, long deadline, FieldOptions options) {
        int first = options.first;
        hash.entry().changed(FieldEvents.about(client, SET, args, first, end), (end - first) / 2);
        if (deadline != Table.NEVER) {
            client.db().announce(args.at(1), FieldEvents.about(client, FieldExpiryUpdate.EXPIRE, args, first, end));
        }
        if (client.isJournalled()) {
            List<Bytes> words = new ArrayList<>(List.of(args.at(1)));
            if (options.untimed) {
                words.add(Bytes.of("KEEPTTL"));
            } else if (deadline != Table.NEVER) {
                Collections.addAll(words, Bytes.of("PXAT"), Bytes.of(deadline));
            }
            Collections.addAll(words, args.at(first - 2), Bytes.of((end - first) / 2));
            for (int i = first; i < end; i++) {
                words.add(args.at(i));
            }
            client.journalAs("HSETEX", words);
        }
    }

    /**
     * Sets fields with a deadline in the past, which only deletes their old values. Subscribers are told that the
     * fields were set and then removed.
     */
    private static void setExpired(
            Session client, Args args, @Nullable HashValue hash, long deadline, FieldOptions options) {
        Database db = client.db();
        Bytes key = args.at(1);
        boolean asDeletion = client.engine().dialect().pastDeadlineIsDeletion();
        if (asDeletion && hash == null) {
            db.announce(key, KeyEvent.NEW);
        }
        db.announce(key, FieldEvents.about(client, SET, args, options.first, options.end));
        if (!asDeletion) {
            db.announce(key, FieldEvents.about(client, FieldExpiryUpdate.EXPIRE, args, options.first, options.end));
        }
        FieldExpiryUpdate update = new FieldExpiryUpdate(client, key, deadline);
        for (int i = options.first; i < options.end; i += 2) {
            if (hash != null && hash.contains(args.at(i))) {
                update.apply(hash, args.at(i));
            } else {
                client.keyspace().stats().countExpiredFields(1);
            }
        }
        KeyEvent removal = FieldEvents.about(client, update.event(), args, options.first, options.end);
        if (!update.finish(hash, removal)) {
            db.announce(key, removal);
        }
        if (hash == null) {
            db.announce(key, KeyEvent.DEL);
        }
    }
}
