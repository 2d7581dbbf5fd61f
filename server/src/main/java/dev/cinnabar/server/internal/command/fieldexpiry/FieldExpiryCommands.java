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
import dev.cinnabar.server.internal.command.core.Deadlines;
import dev.cinnabar.server.internal.command.core.ExpiryCondition;
import dev.cinnabar.server.internal.command.core.HashCommands;
import dev.cinnabar.server.internal.command.core.PartialWrites;
import dev.cinnabar.server.internal.engine.Category;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Info;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.rdb.Rdb;
import dev.cinnabar.server.internal.rdb.RdbCode;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.storage.store.KeyEvent;
import dev.cinnabar.server.internal.storage.store.Keyspace;
import dev.cinnabar.server.internal.storage.store.Table;
import dev.cinnabar.server.internal.storage.store.ValueType;
import dev.cinnabar.server.internal.storage.value.HashValue;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Setting, reading and removing the deadlines of a hash's fields. */
public final class FieldExpiryCommands implements CommandFamily {
    private static final String FIELDS = "FIELDS (<numfields:int> <field> ...)";

    private static final KeyEvent SET = KeyEvent.Kind.HASH.event("hset");
    private static final CommandException BAD_COUNT =
            Errors.of("numfields should be greater than 0 and match the provided number of fields");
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
        rdb.useValkeyVersionIf(() -> anyFieldExpires(engine.keyspace()));
        engine.keyspace().onExpiredFields((database, key, fields) -> journalRemoval(engine, database, key, fields));
        engine.info()
                .add(
                        Info.Section.STATS,
                        fields -> fields.add(
                                "expired_fields", engine.keyspace().stats().expiredFields()));
    }

    private static boolean anyFieldExpires(Keyspace keyspace) {
        for (int i = 0; i < keyspace.databaseCount(); i++) {
            if (keyspace.database(i).keysWithExpiringFields() > 0) {
                return true;
            }
        }
        return false;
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
                .run((client, args, reply) -> timeLeft(client, args, reply, form));
    }

    /** The index of the word FIELDS, which has at least its count after it. */
    private static int findFieldsWord(Args args, int from) {
        for (int at = from; at + 1 < args.count(); at++) {
            if (args.is(at, "fields")) {
                return at;
            }
        }
        throw BAD_COUNT;
    }

    /** Checks the word FIELDS and the count after it, and returns the index of the first field. */
    private static int firstField(Args args, int wordAt, int wordsPerField, CommandException mismatch) {
        if (!args.is(wordAt, "fields")) {
            throw Errors.SYNTAX;
        }
        long count = args.longAt(wordAt + 1);
        int words = args.count() - wordAt - 2;
        if (count == 0 || count != words / wordsPerField || words % wordsPerField != 0) {
            throw mismatch;
        }
        return wordAt + 2;
    }

    private static @Nullable HashValue write(Session client, Args args) {
        return HashValue.of(client.db().write(args.at(1), ValueType.HASH));
    }

    private static long deadlineOf(@Nullable HashValue hash, Bytes field) {
        return hash == null ? HashValue.ABSENT : hash.deadline(field);
    }

    private static void expire(Session client, Args args, Reply reply, Deadlines.Form form, String name) {
        int wordAt = findFieldsWord(args, 3);
        ExpiryCondition condition = ExpiryCondition.parse(args, 3, wordAt);
        int first = firstField(args, wordAt, 1, BAD_COUNT);
        long deadline = FieldOptions.deadline(form, args.longAt(2), client, name);
        client.requireRoom(reply, (long) Reply.FRAMING_BYTES * args.count());
        HashValue hash = write(client, args);
        Retiming retiming = new Retiming(client, args.at(1), deadline);
        reply.array((long) args.count() - first);
        for (int i = first; i < args.count(); i++) {
            long current = deadlineOf(hash, args.at(i));
            if (hash == null || current == HashValue.ABSENT) {
                reply.integer(NO_FIELD);
            } else if (condition.allows(current, deadline)) {
                retiming.apply(hash, args.at(i));
                reply.integer(retiming.deletes ? DELETED : CHANGED);
            } else {
                reply.integer(REFUSED);
            }
        }
        retiming.finish(hash);
    }

    private static void timeLeft(Session client, Args args, Reply reply, Deadlines.Form form) {
        int first = firstField(args, 2, 1, Errors.SYNTAX);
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
        int first = firstField(args, 2, 1, BAD_COUNT);
        client.requireRoom(reply, (long) Reply.FRAMING_BYTES * args.count());
        HashValue hash = write(client, args);
        Retiming retiming = new Retiming(client, args.at(1), Table.NEVER);
        reply.array((long) args.count() - first);
        for (int i = first; i < args.count(); i++) {
            long current = deadlineOf(hash, args.at(i));
            if (hash == null || current == HashValue.ABSENT) {
                reply.integer(NO_FIELD);
            } else if (current == Table.NEVER) {
                reply.integer(NO_DEADLINE);
            } else {
                retiming.apply(hash, args.at(i));
                reply.integer(CHANGED);
            }
        }
        retiming.finish(hash);
    }

    private static void getAndExpire(Session client, Args args, Reply reply) {
        int wordAt = findFieldsWord(args, 2);
        FieldOptions options = new FieldOptions(args, wordAt, false);
        int first = firstField(args, wordAt, 1, BAD_COUNT);
        HashValue hash = HashValue.of(client.db().read(args.at(1), ValueType.HASH));
        long deadline = options.deadline(client, args, "hgetex");
        HashCommands.requireRoomForValues(client, hash, args, first, reply);
        Retiming retiming = new Retiming(client, args.at(1), deadline);
        reply.array((long) args.count() - first);
        for (int i = first; i < args.count(); i++) {
            Bytes value = hash == null ? null : hash.get(args.at(i));
            reply.bulkOrNil(value);
            if (hash != null
                    && value != null
                    && (deadline != Table.NEVER || (options.untimed && hash.deadline(args.at(i)) != Table.NEVER))) {
                retiming.apply(hash, args.at(i));
            }
        }
        retiming.finish(hash);
    }

    private static void setAndExpire(Session client, Args args, Reply reply) {
        int wordAt = findFieldsWord(args, 2);
        FieldOptions options = new FieldOptions(args, wordAt, true);
        int first = firstField(args, wordAt, 2, BAD_COUNT);
        HashValue hash = write(client, args);
        if (options.keyExists != null && options.keyExists != (hash != null)) {
            reply.integer(false);
            return;
        }
        long deadline = options.deadline(client, args, "hsetex");
        for (int i = first; i < args.count() && options.fieldsExist != null; i += 2) {
            if (options.fieldsExist != (hash != null && hash.contains(args.at(i)))) {
                reply.integer(false);
                return;
            }
        }
        if (client.keyspace().isPast(deadline)) {
            setExpired(client, args, first, hash, deadline);
        } else {
            PartialWrites.prevent(client, args, first + 2);
            set(client, args, first, hash == null ? HashValue.open(client.db(), args.at(1)) : hash, deadline, options);
        }
        reply.integer(true);
    }

    private static void set(Session client, Args args, int first, HashValue hash, long deadline, FieldOptions options) {
        int end = first;
        try {
            for (; end < args.count(); end += 2) {
                hash.put(args.at(end), args.at(end + 1), options.untimed ? HashValue.KEEP : deadline);
            }
        } finally {
            // If another thread took the room that was found, the journal gets only the fields that were set.
            if (end > first) {
                reportSet(client, args, first, end, hash, deadline, options);
            }
        }
    }

    private static void reportSet(
            Session client, Args args, int first, int end, HashValue hash, long deadline, FieldOptions options) {
        hash.entry().changed(SET, (end - first) / 2);
        if (deadline != Table.NEVER) {
            client.db().announce(args.at(1), Retiming.EXPIRE);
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

    /** Subscribers hear of the fields as set and expired at once, though all that happens is that old ones go. */
    private static void setExpired(Session client, Args args, int first, @Nullable HashValue hash, long deadline) {
        client.db().announce(args.at(1), SET);
        client.db().announce(args.at(1), Retiming.EXPIRE);
        Retiming retiming = new Retiming(client, args.at(1), deadline);
        for (int i = first; i < args.count(); i += 2) {
            if (hash != null && hash.contains(args.at(i))) {
                retiming.apply(hash, args.at(i));
            } else {
                client.keyspace().stats().countExpiredFields(1);
            }
        }
        if (!retiming.finish(hash)) {
            client.db().announce(args.at(1), Retiming.EXPIRED);
        }
        if (hash == null) {
            client.db().announce(args.at(1), KeyEvent.DEL);
        }
    }
}
