package dev.cinnabar.server.internal.command.core;

import static dev.cinnabar.server.internal.engine.Flag.DENYOOM;
import static dev.cinnabar.server.internal.engine.Flag.FAST;
import static dev.cinnabar.server.internal.engine.Flag.QUICK;
import static dev.cinnabar.server.internal.engine.Flag.READONLY;
import static dev.cinnabar.server.internal.engine.Flag.WRITE;
import static dev.cinnabar.server.internal.engine.KeyAccess.CREATES;
import static dev.cinnabar.server.internal.engine.KeyAccess.INSPECTS;
import static dev.cinnabar.server.internal.engine.KeyAccess.OVERWRITES;
import static dev.cinnabar.server.internal.engine.KeyAccess.READS;
import static dev.cinnabar.server.internal.engine.KeyAccess.READS_AND_UPDATES;
import static dev.cinnabar.server.internal.engine.KeyAccess.REMOVES;
import static dev.cinnabar.server.internal.engine.KeyAccess.TAKES;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.Category;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.engine.Tip;
import dev.cinnabar.server.internal.storage.store.Database;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.KeyEvent;
import dev.cinnabar.server.internal.storage.store.Keyspace;
import dev.cinnabar.server.internal.storage.store.ValueType;
import org.jspecify.annotations.Nullable;

/** Commands for keys of any type. */
public final class KeyCommands implements CommandFamily {
    private static final KeyEvent RENAME_FROM = KeyEvent.Kind.GENERIC.event("rename_from");
    private static final KeyEvent RENAME_TO = KeyEvent.Kind.GENERIC.event("rename_to");
    private static final KeyEvent MOVE_FROM = KeyEvent.Kind.GENERIC.event("move_from");
    private static final KeyEvent MOVE_TO = KeyEvent.Kind.GENERIC.event("move_to");
    private static final KeyEvent COPY_TO = KeyEvent.Kind.GENERIC.event("copy_to");
    private static final CommandException SAME_KEY = Errors.of("source and destination objects are the same");
    private static final int RANDOM_KEY_TRIES = 100;

    @Override
    public void define(CommandTable table) {
        table.group("generic", Category.KEYSPACE);
        table.add("del", -2, "Deletes keys")
                .usage("<key> ...")
                .tips(Tip.TO_SHARDS_OF_KEYS, Tip.SUM_REPLIES)
                .flags(WRITE, QUICK)
                .keys(1, -1, 1, REMOVES)
                .run(KeyCommands::delete);
        table.add("unlink", -2, "Deletes keys, as DEL does: neither waits for a large value")
                .usage("<key> ...")
                .tips(Tip.TO_SHARDS_OF_KEYS, Tip.SUM_REPLIES)
                .flags(WRITE, FAST)
                .keys(1, -1, 1, REMOVES)
                .run(KeyCommands::delete);
        table.add("exists", -2, "Counts the keys that exist")
                .usage("<key> ...")
                .tips(Tip.TO_SHARDS_OF_KEYS, Tip.SUM_REPLIES)
                .flags(READONLY, FAST)
                .keys(1, -1, 1, INSPECTS)
                .run((client, args, reply) -> count(client, args, reply, false));
        table.add("touch", -2, "Marks keys as used")
                .usage("<key> ...")
                .tips(Tip.TO_SHARDS_OF_KEYS, Tip.SUM_REPLIES)
                .flags(READONLY, FAST)
                .keys(1, -1, 1, INSPECTS)
                .run((client, args, reply) -> count(client, args, reply, true));
        table.add("type", 2, "Returns a key's type")
                .usage("<key>")
                .flags(READONLY, FAST)
                .key(INSPECTS)
                .run((client, args, reply) -> {
                    Entry entry = client.db().peek(args.at(1));
                    reply.simple(entry == null ? "none" : entry.typeName());
                });
        table.add("rename", 3, "Renames a key")
                .usage("<key> <newkey:key>")
                .flags(WRITE)
                .key(TAKES)
                .key(2, OVERWRITES)
                .run((client, args, reply) -> {
                    rename(client, args, true);
                    reply.ok();
                });
        table.add("renamenx", 3, "Renames a key if the new name is free")
                .usage("<key> <newkey:key>")
                .flags(WRITE, FAST)
                .key(TAKES)
                .key(2, CREATES)
                .run((client, args, reply) -> reply.integer(rename(client, args, false)));
        table.add("move", 3, "Moves a key to another database")
                .usage("<key> <db:int>")
                .flags(WRITE, FAST)
                .key(READS_AND_UPDATES)
                .run(KeyCommands::move);
        table.add("copy", -3, "Copies a key")
                .usage("<source:key> <destination:key> [DB <db:int>] [REPLACE]")
                .flags(WRITE, DENYOOM)
                .key(READS)
                .key(2, OVERWRITES)
                .run(KeyCommands::copy);
        table.add("randomkey", 1, "Returns a random key")
                .tips(Tip.NONDETERMINISTIC_OUTPUT, Tip.TO_ALL_SHARDS, Tip.SPECIAL_REPLY)
                .flags(READONLY)
                .run((client, args, reply) -> reply.bulkOrNil(randomKey(client.db())));
    }

    private static void delete(Session client, Args args, Reply reply) {
        int deleted = 0;
        for (int i = 1; i < args.count(); i++) {
            deleted += client.db().delete(args.at(i)) ? 1 : 0;
        }
        reply.integer(deleted);
    }

    private static void count(Session client, Args args, Reply reply, boolean touch) {
        int found = 0;
        for (int i = 1; i < args.count(); i++) {
            Entry entry = client.db().peek(args.at(i));
            if (entry != null && touch) {
                entry.touch(); // even for a client in NO-TOUCH mode
            }
            found += entry == null ? 0 : 1;
        }
        reply.integer(found);
    }

    private static boolean rename(Session client, Args args, boolean replace) {
        Database db = client.db();
        Entry source = db.write(args.at(1));
        if (source == null) {
            throw Errors.NO_SUCH_KEY;
        }
        Entry existing = args.at(1).equals(args.at(2)) ? source : db.write(args.at(2));
        if (existing == source || (existing != null && !replace)) {
            return false;
        }
        if (existing == null && args.at(2).length() > args.at(1).length()) {
            FullMemoryWrites.require(client, args.at(2).length());
        }
        ValueType replaced = existing == null ? null : existing.type();
        Entry target = source.transferTo(db, existing, args.at(2), false);
        source.delete(RENAME_FROM);
        target.changed(RENAME_TO, 0);
        db.announceOverwrite(args.at(2), replaced, target.type());
        return true;
    }

    private static void move(Session client, Args args, Reply reply) {
        Database targetDb = client.keyspace().database(DatabaseCommands.target(client, args, 2));
        if (targetDb == client.db()) {
            throw SAME_KEY;
        }
        Entry source = client.db().write(args.at(1));
        boolean moves = source != null && targetDb.write(args.at(1)) == null;
        if (source != null && moves) {
            Entry target = source.transferTo(targetDb, null, args.at(1), false);
            source.delete(MOVE_FROM);
            target.changed(MOVE_TO, 0);
        }
        reply.integer(moves);
    }

    private static void copy(Session client, Args args, Reply reply) {
        Database targetDb = client.db();
        boolean replace = false;
        for (int i = 3; i < args.count(); i++) {
            switch (args.keyword(i)) {
                case "replace" -> replace = true;
                case "db" -> targetDb = client.keyspace().database(DatabaseCommands.index(client, args, ++i));
                default -> throw Errors.SYNTAX;
            }
        }
        if (targetDb == client.db() && args.at(1).equals(args.at(2))) {
            throw SAME_KEY;
        }
        Entry source = client.db().read(args.at(1));
        Entry existing = source == null ? null : targetDb.write(args.at(2));
        boolean copies = source != null && (existing == null || replace);
        if (source != null && copies) {
            ValueType replaced = existing == null ? null : existing.type();
            source.transferTo(targetDb, existing, args.at(2), true).changed(COPY_TO);
            targetDb.announceOverwrite(args.at(2), replaced, source.type());
        }
        reply.integer(copies);
    }

    private static @Nullable Bytes randomKey(Database db) {
        for (int tries = 1; ; tries++) {
            Entry entry = db.randomKey();
            // A server that only hides expired keys may have no live key at all, so it stops after some tries.
            boolean givesUp = tries >= RANDOM_KEY_TRIES && db.keyspace().expiry() == Keyspace.Expiry.HIDE;
            if (entry == null || givesUp || db.survives(entry, false)) {
                return entry == null ? null : entry.key();
            }
        }
    }
}
