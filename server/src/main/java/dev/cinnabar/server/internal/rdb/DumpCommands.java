package dev.cinnabar.server.internal.rdb;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.Category;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Flag;
import dev.cinnabar.server.internal.engine.KeyAccess;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.engine.Tip;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.KeyEvent;
import dev.cinnabar.server.internal.storage.store.Keyspace;
import dev.cinnabar.server.internal.storage.store.Table;
import dev.cinnabar.server.internal.storage.store.ValueType;
import java.util.ArrayList;
import java.util.List;

/** DUMP and RESTORE. */
public final class DumpCommands implements CommandFamily {
    private static final KeyEvent RESTORE = KeyEvent.Kind.GENERIC.event("restore");
    private static final int MAX_FREQUENCY = 255;

    private final Rdb rdb;

    public DumpCommands(Rdb rdb) {
        this.rdb = rdb;
    }

    @Override
    public void define(CommandTable table) {
        table.group("generic", Category.KEYSPACE);
        table.add("dump", 2, "Returns a key's value in the form that RESTORE takes")
                .usage("<key>")
                .tips(Tip.NONDETERMINISTIC_OUTPUT)
                .flags(Flag.READONLY)
                .key(KeyAccess.READS)
                .run((client, args, reply) -> {
                    Entry entry = client.db().read(args.at(1));
                    reply.bulkOrNil(entry == null ? null : rdb.dump(entry));
                });
        table.add("restore", -4, "Creates a key from what DUMP returned")
                .usage("<key> <ttl:int> <payload> [REPLACE] [ABSTTL] [IDLETIME <seconds:int>] [FREQ <frequency:int>]")
                .flags(Flag.WRITE, Flag.DENYOOM)
                .categories(Category.DANGEROUS)
                .key(KeyAccess.OVERWRITES)
                .run(this::restore);
    }

    private void restore(Session client, Args args, Reply reply) {
        Options options = new Options(args);
        Bytes key = args.at(1);
        Entry existing = client.db().write(key);
        if (existing != null && !options.replace) {
            throw new CommandException("BUSYKEY Target key name already exists.");
        }
        long ttl = args.longAt(2);
        if (ttl < 0) {
            throw Errors.of("Invalid TTL value, must be >= 0");
        }
        long expiresAt = ttl == 0 ? Table.NEVER : options.absolute ? ttl : ttl + client.now();
        if (expiresAt < 0) {
            throw Errors.invalidExpireTime("restore");
        }
        Entry decoded = decode(client.keyspace(), key, args.at(3), expiresAt);
        if (existing != null && client.keyspace().isPast(expiresAt)) {
            existing.delete(KeyEvent.DEL);
            client.journalAsDeletion(key);
        }
        if (!client.keyspace().isPast(expiresAt)) {
            ValueType replaced = existing == null ? null : existing.type();
            Entry entry = decoded.transferTo(client.db(), existing, key, false);
            client.keyspace().accessClock().restore(entry, options.idleSeconds, options.frequency);
            entry.changed(RESTORE);
            client.db().announceOverwrite(key, replaced, entry.type());
            if (ttl != 0 && !options.absolute && client.isJournalled()) {
                journalWithDeadline(client, args, expiresAt);
            }
        }
        reply.ok();
    }

    /** Builds the value on the side, so that a bad payload changes nothing. */
    private Entry decode(Keyspace keyspace, Bytes key, Bytes payload, long expiresAt) {
        RdbInput in = rdb.unseal(payload);
        if (in == null) {
            throw Errors.of("DUMP payload version or checksum are wrong");
        }
        try {
            Entry entry = rdb.read(in, in.readByte(), keyspace.detachedDatabase(), key, expiresAt);
            if (entry != null && in.readAhead().length() == 0) {
                return entry;
            }
        } catch (RdbException e) {
            if (e.isUnsupported()) {
                throw Errors.of("Bad data format: " + e.getMessage());
            }
        }
        throw Errors.of("Bad data format");
    }

    private static void journalWithDeadline(Session client, Args args, long expiresAt) {
        List<Bytes> words = new ArrayList<>();
        for (int i = 1; i < args.count(); i++) {
            words.add(i == 2 ? Bytes.of(expiresAt) : args.at(i));
        }
        words.add(Bytes.of("ABSTTL"));
        client.journalAs(args.text(0), words);
    }

    private static final class Options {
        boolean replace;
        boolean absolute;
        long idleSeconds = -1;
        int frequency = -1;

        Options(Args args) {
            for (int i = 4; i < args.count(); i++) {
                if (args.is(i, "replace")) {
                    replace = true;
                } else if (args.is(i, "absttl")) {
                    absolute = true;
                } else if (args.is(i, "idletime") && frequency < 0) {
                    idleSeconds = args.longAt(++i);
                    if (idleSeconds < 0) {
                        throw Errors.of("Invalid IDLETIME value, must be >= 0");
                    }
                } else if (args.is(i, "freq") && idleSeconds < 0) {
                    long given = args.longAt(++i);
                    if (given < 0 || given > MAX_FREQUENCY) {
                        throw Errors.of("Invalid FREQ value, must be >= 0 and <= 255");
                    }
                    frequency = (int) given;
                } else {
                    throw Errors.SYNTAX;
                }
            }
        }
    }
}
