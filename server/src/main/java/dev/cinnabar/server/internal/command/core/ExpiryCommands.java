package dev.cinnabar.server.internal.command.core;

import static dev.cinnabar.server.internal.engine.Flag.FAST;
import static dev.cinnabar.server.internal.engine.Flag.READONLY;
import static dev.cinnabar.server.internal.engine.Flag.WRITE;
import static dev.cinnabar.server.internal.engine.KeyAccess.READS;
import static dev.cinnabar.server.internal.engine.KeyAccess.UPDATES;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.engine.Category;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.engine.Tip;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.KeyEvent;
import dev.cinnabar.server.internal.storage.store.Table;

/** Setting and reading keys' expiry times. */
public final class ExpiryCommands implements CommandFamily {
    @Override
    public void define(CommandTable table) {
        table.group("generic", Category.KEYSPACE);
        pair(table, "expire", "ttl", "time to live in seconds", Deadlines.Form.EX);
        pair(table, "pexpire", "pttl", "time to live in milliseconds", Deadlines.Form.PX);
        pair(table, "expireat", "expiretime", "expiry time in Unix seconds", Deadlines.Form.EXAT);
        pair(table, "pexpireat", "pexpiretime", "expiry time in Unix milliseconds", Deadlines.Form.PXAT);
        table.add("persist", 2, "Removes a key's expiry")
                .usage("<key>")
                .flags(WRITE, FAST)
                .key(UPDATES)
                .run((client, args, reply) -> {
                    Entry entry = client.db().write(args.at(1));
                    boolean expires = entry != null && entry.expires();
                    if (entry != null && expires) {
                        setExpiry(client, entry, args.at(1), Table.NEVER);
                    }
                    reply.integer(expires);
                });
    }

    private static void pair(CommandTable table, String setter, String getter, String what, Deadlines.Form form) {
        table.add(setter, -3, "Sets a key's " + what)
                .usage("<key> " + form.usage() + " [NX|XX|GT|LT]")
                .flags(WRITE, FAST)
                .key(UPDATES)
                .run((client, args, reply) -> {
                    ExpiryCondition condition = ExpiryCondition.parse(args, 3, args.count());
                    long deadline = form.deadline(args.longAt(2), client.now(), setter);
                    Entry entry = client.db().write(args.at(1));
                    boolean allowed = entry != null && condition.allows(entry.expiresAt(), deadline);
                    if (entry != null && allowed) {
                        setExpiry(client, entry, args.at(1), deadline);
                    }
                    reply.integer(allowed);
                });
        table.add(getter, 2, "Returns a key's " + what)
                .usage("<key>")
                .tips(form.isRelative() ? new Tip[] {Tip.NONDETERMINISTIC_OUTPUT} : new Tip[0])
                .flags(READONLY, FAST)
                .key(READS)
                .run((client, args, reply) -> {
                    Entry entry = client.db().peek(args.at(1));
                    reply.integer(
                            entry == null ? -2 : entry.expires() ? form.amount(entry.expiresAt(), client.now()) : -1);
                });
    }

    /** Sets or removes an expiry, or deletes the key if the time has passed, and journals which it was. */
    static void setExpiry(Session client, Entry entry, Bytes key, long deadline) {
        if (client.keyspace().isPast(deadline)) {
            entry.deleteAsExpired();
            client.journalAs(client.engine().expiryCommand(), key);
            return;
        }
        entry.setExpiry(deadline);
        entry.changed(deadline == Table.NEVER ? KeyEvent.PERSIST : KeyEvent.EXPIRE);
        if (deadline == Table.NEVER) {
            client.journalAs("PERSIST", key);
        } else if (client.isJournalled()) {
            client.journalAs("PEXPIREAT", key, Bytes.of(deadline));
        }
    }
}
