package dev.cinnabar.server.internal.rdb;

import static java.util.Objects.requireNonNull;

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

    /** An HSETEX without its key, field and value, at most. */
    private static final int FIELD_COMMAND_BYTES = 160;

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
                    reply.bulkOrNil(entry == null ? null : rdb.dumpBriefly(entry));
                });
        for (String name : List.of("restore", "restore-asking")) {
            boolean asks = !name.equals("restore");
            table.group(asks ? "server" : "generic", Category.KEYSPACE);
            table.add(
                            name,
                            -4,
                            asks
                                    ? "RESTORE for a slot that is being imported"
                                    : "Creates a key from what DUMP returned")
                    .usage(
                            "<key> <ttl:int> <payload> [REPLACE] [ABSTTL] [IDLETIME <seconds:int>] [FREQ <frequency:int>]")
                    .flags(
                            asks
                                    ? new Flag[] {Flag.WRITE, Flag.DENYOOM, Flag.ASKING}
                                    : new Flag[] {Flag.WRITE, Flag.DENYOOM})
                    .categories(Category.DANGEROUS)
                    .key(KeyAccess.OVERWRITES)
                    .run(this::restore);
        }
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
        RdbInput in = rdb.unseal(args.at(3));
        if (in == null) {
            throw Errors.unsupported("DUMP payload version or checksum are wrong");
        }
        Entry decoded = decode(client.keyspace(), key, in, expiresAt);
        boolean relative = ttl != 0 && !options.absolute;
        if (client.isJournalled() && !client.keyspace().isPast(expiresAt)) {
            journal(client, args, decoded, in.version(), relative);
        }
        if (existing != null && client.keyspace().isPast(expiresAt)) {
            existing.delete(KeyEvent.DEL);
            client.journalAsDeletion(key);
        }
        if (client.keyspace().isPast(expiresAt) && client.engine().dialect().countsRestoredAsExpired()) {
            client.keyspace().stats().countExpiredKey();
        }
        if (!client.keyspace().isPast(expiresAt)) {
            ValueType replaced = existing == null ? null : existing.type();
            Entry entry = decoded.transferTo(client.db(), existing, key, false);
            client.keyspace().accessClock().restore(entry, options.idleSeconds, options.frequency);
            entry.changed(RESTORE);
            if (client.db().hasRedisOnlyValues()) {
                client.engine().mixedReplication().unknownToValkey("a restored array or stream of Redis 8");
            }
            client.db().announceOverwrite(key, replaced, entry.type());
        }
        reply.ok();
    }

    /** Builds the value on the side, so that a bad payload changes nothing. */
    private Entry decode(Keyspace keyspace, Bytes key, RdbInput in, long expiresAt) {
        try {
            int type = in.readByte();
            if (type == RdbCode.KEY_METADATA) {
                ModuleData.skipKeyMetadata(in);
                type = in.readByte();
            }
            Entry entry = rdb.read(in, type, keyspace.detachedDatabase(), key, expiresAt);
            if (entry != null && in.readAhead().length() == 0) {
                return entry;
            }
        } catch (RdbException e) {
            if (e.isUnsupported()) {
                throw Errors.unsupported("Bad data format: " + e.getMessage());
            }
        }
        throw Errors.unsupported("Bad data format");
    }

    /**
     * Journals a RESTORE. A replica or a reader of the log may be Redis or Valkey, so a payload that only one of them
     * accepts is re-encoded.
     */
    private void journal(Session client, Args args, Entry decoded, int version, boolean relative) {
        boolean common = version <= RdbCode.COMMON_VERSION;
        if (decoded.fieldsDueAt() != Table.NEVER && journalFields(client, decoded)) {
            return;
        } else if (common && !relative && args.is(0, "restore")) {
            return;
        }
        Bytes payload = common ? args.at(3) : rdb.dump(decoded);
        client.engine().journal().reserve((long) payload.length() + args.at(1).length());
        List<Bytes> words =
                new ArrayList<>(List.of(args.at(1), relative ? Bytes.of(decoded.expiresAt()) : args.at(2), payload));
        for (int i = 4; i < args.count(); i++) {
            words.add(args.at(i));
        }
        if (relative) {
            words.add(Bytes.of("ABSTTL"));
        }
        client.journalAs(args.is(0, "restore") ? args.text(0) : "RESTORE", words);
    }

    /** No payload with expiring fields suits both, but commands do. Returns false if the journal has no room for them. */
    private boolean journalFields(Session client, Entry hash) {
        Bytes key = hash.key();
        long bytes = hash.footprint() + (hash.size() + 2) * (FIELD_COMMAND_BYTES + (long) key.length());
        if (!client.engine().journal().tryReserve(bytes)) {
            return false;
        }
        client.journalAsDeletion(key);
        requireNonNull(rdb.writerOf(hash).asCommands(hash, false, client::journalAs))
                .advance(Integer.MAX_VALUE);
        if (hash.expires()) {
            client.journalAs("PEXPIREAT", key, Bytes.of(hash.expiresAt()));
        }
        return true;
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
