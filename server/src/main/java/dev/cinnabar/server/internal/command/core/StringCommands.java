package dev.cinnabar.server.internal.command.core;

import static dev.cinnabar.server.internal.engine.Flag.DENYOOM;
import static dev.cinnabar.server.internal.engine.Flag.FAST;
import static dev.cinnabar.server.internal.engine.Flag.QUICK;
import static dev.cinnabar.server.internal.engine.Flag.READONLY;
import static dev.cinnabar.server.internal.engine.Flag.WRITE;
import static dev.cinnabar.server.internal.engine.KeyAccess.CREATES;
import static dev.cinnabar.server.internal.engine.KeyAccess.INSERTS;
import static dev.cinnabar.server.internal.engine.KeyAccess.INSPECTS;
import static dev.cinnabar.server.internal.engine.KeyAccess.OVERWRITES;
import static dev.cinnabar.server.internal.engine.KeyAccess.READS;
import static dev.cinnabar.server.internal.engine.KeyAccess.READS_AND_UPDATES;
import static dev.cinnabar.server.internal.engine.KeyAccess.REMOVES;
import static dev.cinnabar.server.internal.engine.KeyAccess.TAKES;
import static dev.cinnabar.server.internal.engine.KeyAccess.UPDATES;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.config.Config;
import dev.cinnabar.server.internal.base.config.Dialect;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.Category;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.KeyAccess;
import dev.cinnabar.server.internal.engine.KeySpec;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.engine.Tip;
import dev.cinnabar.server.internal.storage.store.Database;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.KeyEvent;
import dev.cinnabar.server.internal.storage.store.Table;
import dev.cinnabar.server.internal.storage.store.ValueType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reading and writing strings. */
public final class StringCommands implements CommandFamily {
    private static final KeyEvent SET = KeyEvent.Kind.STRING.event("set");
    private static final KeyEvent APPEND = KeyEvent.Kind.STRING.event("append");
    private static final KeyEvent SET_RANGE = KeyEvent.Kind.STRING.event("setrange");
    private static final CommandException BAD_KEY_COUNT_IN_REDIS = Errors.of("invalid numkeys value");
    private static final CommandException BAD_KEY_COUNT_IN_VALKEY = Errors.of("invalid numkeys value or out of range");
    private static final Bytes PXAT = Bytes.of("PXAT");
    private static final Bytes KEEPTTL = Bytes.of("KEEPTTL");

    private final SetOptions reusedOptions = new SetOptions();
    private final Config config;

    public StringCommands(Config config) {
        this.config = config;
    }

    @Override
    public void define(CommandTable table) {
        table.group("string", Category.STRING);
        table.add("get", 2, "Returns a string")
                .usage("<key>")
                .flags(READONLY, FAST)
                .key(READS)
                .wholeValue()
                .run(StringCommands::get);
        table.add("set", -3, "Sets a string, with conditions and an expiry time")
                .usage("<key> <value> [NX | XX | " + Comparison.USAGE + "] [GET] [" + Deadlines.USAGE + " | KEEPTTL]")
                .flags(WRITE, DENYOOM, QUICK)
                .key(READS_AND_UPDATES, this::accessOfSet)
                .run(this::set);
        table.add("setnx", 3, "Sets a string if the key is absent")
                .usage("<key> <value>")
                .flags(WRITE, DENYOOM, FAST)
                .key(CREATES)
                .run((client, args, reply) -> reply.integer(setAll(client, args, 1, 3, onlyIfAbsent())));
        table.add("setex", 4, "Sets a string that lasts some seconds")
                .usage("<key> <seconds:int> <value>")
                .flags(WRITE, DENYOOM, QUICK)
                .key(OVERWRITES)
                .run((client, args, reply) -> setExpiring(client, args, reply, Deadlines.Form.EX, "setex"));
        table.add("psetex", 4, "Sets a string that lasts some milliseconds")
                .usage("<key> <milliseconds:int> <value>")
                .flags(WRITE, DENYOOM, QUICK)
                .key(OVERWRITES)
                .run((client, args, reply) -> setExpiring(client, args, reply, Deadlines.Form.PX, "psetex"));
        table.add("getset", 3, "Sets a string and returns the old one")
                .usage("<key> <value>")
                .flags(WRITE, DENYOOM, FAST)
                .key(READS_AND_UPDATES)
                .run(this::getSet);
        table.add("getdel", 2, "Returns a string and deletes it")
                .usage("<key>")
                .flags(WRITE, FAST)
                .key(TAKES)
                .run(StringCommands::getDel);
        table.add("getex", -2, "Returns a string and changes its expiry")
                .usage("<key> [" + Deadlines.USAGE + " | PERSIST]")
                .flags(WRITE, FAST)
                .key(READS_AND_UPDATES)
                .run(this::getEx);
        table.add("delifeq", 3, "Deletes a string if it has the given value")
                .usage("<key> <value>")
                .flags(WRITE, FAST)
                .key(REMOVES)
                .run(StringCommands::deleteIfEqual);
        table.add("delex", -2, "Deletes a key, or a string that meets a condition")
                .usage("<key> [" + Comparison.USAGE + "]")
                .flags(WRITE, FAST)
                .key(KeyAccess.DELETES, args -> args.count() == 2 ? REMOVES : KeyAccess.DELETES)
                .run(StringCommands::deleteIf);
        table.add("digest", 2, "Returns a string's hash, for the conditions of SET and DELEX")
                .usage("<key>")
                .flags(READONLY, FAST)
                .key(READS)
                .run((client, args, reply) -> {
                    Entry entry = client.db().read(args.at(1), ValueType.STRING);
                    reply.bulkOrNil(entry == null ? null : Bytes.of(Comparison.digest(entry.value())));
                });
        table.add("mget", -2, "Returns several strings")
                .usage("<key> ...")
                .tips(Tip.TO_SHARDS_OF_KEYS)
                .flags(READONLY, FAST)
                .keys(1, -1, 1, READS)
                .wholeValue()
                .run(StringCommands::multiGet);
        table.add("mset", -3, "Sets several strings")
                .usage("(<key> <value>) ...")
                .tips(Tip.TO_SHARDS_OF_KEYS, Tip.ALL_SUCCEED)
                .flags(WRITE, DENYOOM)
                .keys(1, -1, 2, OVERWRITES)
                .run((client, args, reply) -> {
                    setAll(client, args, 1, pairsEnd(args, "mset"), reusedOptions.none());
                    reply.ok();
                });
        table.add("msetnx", -3, "Sets several strings if all keys are absent")
                .usage("(<key> <value>) ...")
                .flags(WRITE, DENYOOM)
                .keys(1, -1, 2, CREATES)
                .run((client, args, reply) ->
                        reply.integer(setAll(client, args, 1, pairsEnd(args, "msetnx"), onlyIfAbsent())));
        table.add("msetex", -4, "Sets several strings with one expiry time")
                .usage("<numkeys:int> (<key> <value>) ... [NX|XX] [" + Deadlines.USAGE + " | KEEPTTL]")
                .tips(Tip.TO_SHARDS_OF_KEYS, Tip.ALL_SUCCEED)
                .flags(WRITE, DENYOOM)
                .keys(new KeySpec.Counted(1, 2, OVERWRITES))
                .run(this::multiSetExpiring);
        table.add("strlen", 2, "Returns a string's length")
                .usage("<key>")
                .flags(READONLY, FAST)
                .key(INSPECTS)
                .run((client, args, reply) -> {
                    Entry entry = client.db().read(args.at(1), ValueType.STRING);
                    reply.integer(entry == null ? 0 : entry.length());
                });
        table.add("append", 3, "Adds to the end of a string")
                .usage("<key> <value>")
                .flags(WRITE, DENYOOM, FAST)
                .key(INSERTS)
                .run(StringCommands::append);
        table.add("setrange", 4, "Overwrites part of a string")
                .usage("<key> <offset:int> <value>")
                .flags(WRITE, DENYOOM)
                .key(UPDATES)
                .run(StringCommands::setRange);
        table.add("getrange", 4, "Returns part of a string")
                .usage("<key> <start:int> <end:int>")
                .flags(READONLY, QUICK)
                .key(READS)
                .run(StringCommands::getRange);
        table.add("substr", 4, "The old name of GETRANGE")
                .usage("<key> <start:int> <end:int>")
                .flags(READONLY, QUICK)
                .key(READS)
                .run(StringCommands::getRange);
    }

    private static void get(Session client, Args args, Reply reply) {
        Entry entry = client.db().read(args.at(1), ValueType.STRING);
        if (entry == null) {
            reply.nil();
        } else {
            client.replyWith(entry, reply);
        }
    }

    private static void value(@Nullable Entry entry, Reply reply) {
        if (entry == null) {
            reply.nil();
        } else {
            reply.bulk(entry.array(), entry.offset(), entry.length());
        }
    }

    private KeyAccess accessOfSet(Args args) {
        KeyAccess access = OVERWRITES;
        for (int i = 3; i < args.count(); i++) {
            boolean compares = Comparison.of(args.at(i)) != null;
            if (args.is(i, "get") || (compares && config.dialect().comparingNeedsReadAccess())) {
                return READS_AND_UPDATES;
            }
            access = compares ? UPDATES : access;
        }
        return access;
    }

    private void set(Session client, Args args, Reply reply) {
        if (args.count() > 3) {
            setWithOptions(client, args, reply);
            return;
        }
        Database db = client.db();
        db.putString(db.write(args.at(1)), args.at(1), args.at(2), Table.NEVER).changed(SET);
        reply.ok();
    }

    private void setWithOptions(Session client, Args args, Reply reply) {
        SetOptions options = reusedOptions.parse(SetOptions.Of.SET, args, 3, client.now());
        Bytes key = args.at(1);
        if (options.get) {
            value(client.db().read(key, ValueType.STRING), reply);
            client.requireRoom(reply, 0);
        }
        Entry existing = options.comparison == null
                ? client.db().write(key)
                : client.db().write(key, ValueType.STRING);
        boolean allowed = options.allow(existing, args);
        if (allowed
                && args.count() == 5
                && args.is(3, "pxat")
                && !client.keyspace().isPast(options.deadline)) {
            put(client.db(), existing, key, args.at(2), options); // it is journalled as it came
        } else if (allowed) {
            store(client, existing, key, args.at(2), options);
        }
        if (!options.get && allowed) {
            reply.ok();
        } else if (!options.get) {
            reply.nil();
        }
    }

    private void setExpiring(Session client, Args args, Reply reply, Deadlines.Form form, String name) {
        SetOptions options = reusedOptions.none();
        options.deadline = form.positiveDeadline(args.longAt(2), client.now(), name);
        store(client, client.db().write(args.at(1)), args.at(1), args.at(3), options);
        reply.ok();
    }

    /** The journal gets a plain SET with an absolute time. */
    private static void store(Session client, @Nullable Entry existing, Bytes key, Bytes value, SetOptions options) {
        if (client.keyspace().isPast(options.deadline)) {
            if (existing != null) {
                existing.deleteAsExpired();
                client.journalAsDeletion(key);
            }
            return;
        }
        put(client.db(), existing, key, value, options);
        if (client.isJournalled() && (options.deadline != Table.NEVER || options.get || options.comparison != null)) {
            journalSet(client, key, value, options);
        }
    }

    private static void journalSet(Session client, Bytes key, Bytes value, SetOptions options) {
        if (options.deadline != Table.NEVER) {
            client.journalAs("SET", key, value, PXAT, Bytes.of(options.deadline));
        } else {
            client.journalAs("SET", options.keepExpiry ? List.of(key, value, KEEPTTL) : List.of(key, value));
        }
    }

    private static void put(Database db, @Nullable Entry existing, Bytes key, Bytes value, SetOptions options) {
        db.putString(existing, key, value, options.expiryFor(existing)).changed(SET);
        if (options.deadline != Table.NEVER) {
            db.announce(key, KeyEvent.EXPIRE);
        }
    }

    private void getSet(Session client, Args args, Reply reply) {
        Entry existing = client.db().read(args.at(1), ValueType.STRING);
        value(existing, reply);
        client.requireRoom(reply, 0);
        put(client.db(), client.db().write(args.at(1)), args.at(1), args.at(2), reusedOptions.none());
        client.journalAs("SET", args.at(1), args.at(2));
    }

    private static void getDel(Session client, Args args, Reply reply) {
        Entry entry = client.db().read(args.at(1), ValueType.STRING);
        value(entry, reply);
        client.requireRoom(reply, 0);
        if (entry != null) {
            delete(client, entry, args.at(1));
        }
    }

    private static void deleteIfEqual(Session client, Args args, Reply reply) {
        Entry entry = client.db().write(args.at(1), ValueType.STRING);
        boolean equal = entry != null && entry.value().equals(args.at(2));
        if (entry != null && equal) {
            delete(client, entry, args.at(1));
        }
        reply.integer(equal);
    }

    private static void deleteIf(Session client, Args args, Reply reply) {
        if (args.count() != 2 && args.count() != 4) {
            throw Errors.wrongArity("delex");
        }
        Entry entry = client.db().write(args.at(1));
        boolean deletes = entry != null && (args.count() == 2 || meetsCondition(entry, args));
        if (entry != null && deletes) {
            delete(client, entry, args.at(1));
        }
        reply.integer(deletes);
    }

    private static boolean meetsCondition(Entry entry, Args args) {
        if (!entry.is(ValueType.STRING)) {
            throw Errors.of("Key should be of string type if conditions are specified");
        }
        Comparison comparison = Comparison.of(args.at(2));
        if (comparison == null) {
            throw Errors.of("Invalid condition. Use IFEQ, IFNE, IFDEQ, or IFDNE");
        }
        return comparison.holds(entry, args.at(3));
    }

    private static void delete(Session client, Entry entry, Bytes key) {
        entry.delete(KeyEvent.DEL);
        client.journalAs("DEL", key);
    }

    private void getEx(Session client, Args args, Reply reply) {
        SetOptions options = reusedOptions.parseWords(SetOptions.Of.GETEX, args, 2);
        boolean keyFirst = config.dialect().getExChecksKeyFirst();
        if (!keyFirst) {
            options.readDeadline(SetOptions.Of.GETEX, args, client.now());
        }
        Entry entry = client.db().read(args.at(1), ValueType.STRING);
        if (keyFirst && entry != null) {
            options.readDeadline(SetOptions.Of.GETEX, args, client.now());
        }
        value(entry, reply);
        client.requireRoom(reply, 0);
        if (entry != null && (options.deadline != Table.NEVER || (options.persist && entry.expires()))) {
            ExpiryCommands.setExpiry(client, entry, args.at(1), options.deadline);
        }
    }

    private static void multiGet(Session client, Args args, Reply reply) {
        reply.array(args.count() - 1L);
        for (int i = 1; i < args.count(); i++) {
            Entry entry = client.db().read(args.at(i));
            value(entry != null && entry.is(ValueType.STRING) ? entry : null, reply);
        }
    }

    private SetOptions onlyIfAbsent() {
        SetOptions options = reusedOptions.none();
        options.ifAbsent = true;
        return options;
    }

    private static int pairsEnd(Args args, String name) {
        if (args.count() % 2 == 0) {
            throw Errors.wrongArity(name);
        }
        return args.count();
    }

    private static boolean setAll(Session client, Args args, int first, int end, SetOptions options) {
        Database db = client.db();
        for (int i = first; i < end && (options.ifAbsent || options.ifPresent); i += 2) {
            if (!options.allow(db.write(args.at(i)), args)) {
                return false;
            }
        }
        PartialWrites.prevent(client, args, first + 2);
        int reached = first;
        try {
            for (; reached < end; reached += 2) {
                put(db, db.write(args.at(reached)), args.at(reached), args.at(reached + 1), options);
            }
        } finally {
            // If memory ran out, the journal gets only the keys that were set.
            for (int i = first; reached < end && i < reached; i += 2) {
                journalSet(client, args.at(i), args.at(i + 1), options);
            }
        }
        return true;
    }

    private void multiSetExpiring(Session client, Args args, Reply reply) {
        Dialect dialect = config.dialect();
        CommandException badCount = dialect.pick(BAD_KEY_COUNT_IN_REDIS, BAD_KEY_COUNT_IN_VALKEY);
        long keys = args.longAtLeast(1, 1, badCount);
        if (keys > (args.count() - 2) / 2) {
            throw keys > Integer.MAX_VALUE
                    ? badCount
                    : dialect.pick(Errors.unsupported("wrong number of key-value pairs"), Errors.SYNTAX);
        }
        int end = 2 + (int) keys * 2;
        SetOptions options = reusedOptions.parse(SetOptions.Of.MSETEX, args, end, client.now());
        boolean stored = setAll(client, args, 2, end, options);
        if (stored && options.deadline != Table.NEVER && client.isJournalled()) {
            List<Bytes> words = new ArrayList<>();
            for (int i = 1; i < args.count(); i++) {
                boolean time = i >= end && !args.is(i, "pxat") && Deadlines.Form.of(args.at(i)) != null;
                words.addAll(time ? List.of(PXAT, Bytes.of(options.deadline)) : List.of(args.at(i)));
                i += time ? 1 : 0;
            }
            client.journalAs("MSETEX", words);
        }
        reply.integer(stored);
    }

    private static void append(Session client, Args args, Reply reply) {
        Entry existing = client.db().write(args.at(1), ValueType.STRING);
        Entry entry = writeAt(client, existing, args.at(1), existing == null ? 0 : existing.length(), args.at(2));
        entry.changed(APPEND);
        reply.integer(entry.length());
    }

    private static void setRange(Session client, Args args, Reply reply) {
        long offset = args.longAt(2);
        if (offset < 0) {
            throw Errors.of("offset is out of range");
        }
        Entry entry = client.db().write(args.at(1), ValueType.STRING);
        if (args.at(3).length() > 0) {
            entry = writeAt(client, entry, args.at(1), offset, args.at(3));
            entry.changed(SET_RANGE);
        }
        reply.integer(entry == null ? 0 : entry.length());
    }

    private static Entry writeAt(Session client, @Nullable Entry existing, Bytes key, long offset, Bytes part) {
        Entry entry = extended(client, existing, key, Math.min(offset, Integer.MAX_VALUE) + part.length());
        part.copyTo(entry.edit(), entry.offset() + (int) offset);
        return entry;
    }

    /** The string that {@link Database#write} found, or a new one, padded with zeros to at least {@code length}. */
    public static Entry extended(Session client, @Nullable Entry existing, Bytes key, long length) {
        if (length > Math.min(client.maxStringBytes(), Integer.MAX_VALUE - 1024)) {
            throw Errors.STRING_TOO_LONG;
        }
        if (existing != null) {
            existing.extendTo((int) length);
            return existing;
        }
        Entry entry = client.db().create(key, ValueType.STRING, (int) length, Table.NEVER);
        Arrays.fill(entry.array(), entry.offset(), entry.offset() + entry.length(), (byte) 0);
        return entry;
    }

    private static void getRange(Session client, Args args, Reply reply) {
        long start = args.longAt(2);
        long end = args.longAt(3);
        Entry entry = client.db().read(args.at(1), ValueType.STRING);
        Bytes value = entry == null ? new Bytes() : entry.value();
        long from = Math.max(0, start < 0 ? start + value.length() : start);
        long to = Math.min(value.length() - 1L, Math.max(0, end < 0 ? end + value.length() : end));
        boolean empty = from > to || (start < 0 && end < start);
        reply.bulk(empty ? new Bytes() : value.slice((int) from, (int) to + 1));
    }
}
