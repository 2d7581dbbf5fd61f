package dev.cinnabar.server.internal.command.stream;

import static dev.cinnabar.server.internal.engine.Flag.DENYOOM;
import static dev.cinnabar.server.internal.engine.Flag.WRITE;
import static dev.cinnabar.server.internal.engine.KeyAccess.DELETES;
import static dev.cinnabar.server.internal.engine.KeyAccess.INSERTS;
import static dev.cinnabar.server.internal.engine.KeyAccess.UPDATES;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.KeyEvent;
import dev.cinnabar.server.internal.storage.store.ValueType;
import org.jspecify.annotations.Nullable;

/** XGROUP: making and removing groups and consumers. */
final class GroupCommands {
    private static final KeyEvent CREATE = KeyEvent.Kind.STREAM.event("xgroup-create");
    private static final KeyEvent SET_ID = KeyEvent.Kind.STREAM.event("xgroup-setid");
    private static final KeyEvent DESTROY = KeyEvent.Kind.STREAM.event("xgroup-destroy");
    private static final KeyEvent DELETE_CONSUMER = KeyEvent.Kind.STREAM.event("xgroup-delconsumer");
    private static final CommandException NO_KEY = Errors.of("The XGROUP subcommand requires the key to exist. Note"
            + " that for CREATE you may want to use the MKSTREAM option to create an empty stream automatically.");

    private record Options(boolean makesStream, long entriesRead) {
        static Options parse(Args args, boolean creating) {
            boolean makesStream = false;
            long entriesRead = StreamValue.UNKNOWN;
            int at = 5;
            while (at < args.count()) {
                if (creating && args.is(at, "mkstream")) {
                    makesStream = true;
                    at++;
                } else if (args.is(at, "entriesread") && at + 1 < args.count()) {
                    entriesRead = args.longAt(at + 1);
                    if (entriesRead < StreamValue.UNKNOWN) {
                        throw Errors.of("value for ENTRIESREAD must be positive or -1");
                    }
                    at += 2;
                } else {
                    throw CommandTable.badSubcommand(args);
                }
            }
            return new Options(makesStream, entriesRead);
        }

        long entriesRead(Session client, StreamValue stream) {
            return client.engine().dialect().capsEntriesRead()
                    ? Math.min(entriesRead, stream.entriesAdded)
                    : entriesRead;
        }
    }

    private GroupCommands() {}

    static void define(CommandTable table, StreamSettings settings) {
        table.add("xgroup|create", -5, "Makes a group that will read the entries after an ID")
                .usage("<key> <group> (<id> | $) [MKSTREAM] [ENTRIESREAD <count:int>]")
                .flags(WRITE, DENYOOM)
                .key(2, INSERTS)
                .run((client, args, reply) -> create(client, args, reply, settings));
        table.add("xgroup|setid", -5, "Makes a group go on after another ID")
                .usage("<key> <group> (<id> | $) [ENTRIESREAD <count:int>]")
                .flags(WRITE)
                .key(2, UPDATES)
                .run(GroupCommands::setId);
        table.add("xgroup|destroy", 4, "Deletes a group with its consumers and pending entries")
                .usage("<key> <group>")
                .flags(WRITE)
                .key(2, DELETES)
                .run(GroupCommands::destroy);
        table.add("xgroup|createconsumer", 5, "Adds a consumer to a group")
                .usage("<key> <group> <consumer>")
                .flags(WRITE, DENYOOM)
                .key(2, INSERTS)
                .run(GroupCommands::createConsumer);
        table.add("xgroup|delconsumer", 5, "Deletes a consumer, and counts the pending entries that go with it")
                .usage("<key> <group> <consumer>")
                .flags(WRITE)
                .key(2, DELETES)
                .run(GroupCommands::deleteConsumer);
    }

    static @Nullable Group find(@Nullable Entry entry, Bytes name) {
        return entry == null ? null : StreamValue.of(entry).groups.get(name);
    }

    /** The group that a subcommand names after its key. */
    static Group named(Entry entry, Args args) {
        Group group = find(entry, args.at(3));
        if (group == null) {
            throw new CommandException(
                    "NOGROUP No such consumer group '" + args.at(3) + "' for key name '" + args.at(2) + "'");
        }
        return group;
    }

    static CommandException noKeyOrGroup(Bytes key, Bytes group, String context) {
        return new CommandException("NOGROUP No such key '" + key + "' or consumer group '" + group + "'" + context);
    }

    /** The subcommand's key, ready to be changed. */
    private static Entry existing(Session client, Args args) {
        Entry entry = client.db().write(args.at(2), ValueType.STREAM);
        if (entry == null) {
            throw NO_KEY;
        }
        entry.edit();
        return entry;
    }

    private static void create(Session client, Args args, Reply reply, StreamSettings settings) {
        Options options = Options.parse(args, true);
        Entry found = client.db().write(args.at(2), ValueType.STREAM);
        if (found == null && !options.makesStream) {
            throw NO_KEY;
        }
        StreamId given = args.is(4, "$") ? null : StreamId.parse(args.at(4));
        if (find(found, args.at(3)) != null) {
            throw new CommandException("BUSYGROUP Consumer Group name already exists");
        }
        Entry entry = found == null ? StreamValue.create(client.db(), args.at(2), settings) : found;
        StreamValue stream = StreamValue.edit(entry);
        stream.addGroup(args.at(3), given == null ? stream.lastId : given, options.entriesRead(client, stream));
        if (found == null) {
            entry.changed(CREATE);
        } else {
            entry.changedQuietly(CREATE, 1);
        }
        reply.ok();
    }

    private static void setId(Session client, Args args, Reply reply) {
        Options options = Options.parse(args, false);
        Entry entry = existing(client, args);
        Group group = named(entry, args);
        group.lastDelivered = args.is(4, "$") ? StreamValue.of(entry).lastId : StreamId.parseBound(args.at(4), 0);
        group.entriesRead = options.entriesRead(client, StreamValue.of(entry));
        entry.changedQuietly(SET_ID, 1);
        reply.ok();
    }

    private static void destroy(Session client, Args args, Reply reply) {
        Entry entry = existing(client, args);
        Group group = find(entry, args.at(3));
        if (group != null) {
            StreamValue.of(entry).removeGroup(group);
            entry.changedQuietly(DESTROY, 1);
            client.engine().waits().modified(client.databaseIndex(), args.at(2)); // its blocked readers must fail
        }
        reply.integer(group != null);
    }

    private static void createConsumer(Session client, Args args, Reply reply) {
        Entry entry = existing(client, args);
        Group group = named(entry, args);
        boolean absent = group.consumer(args.at(4)) == null;
        if (absent) {
            group.addConsumer(args.at(4), client.now());
            entry.changedQuietly(Delivery.NEW_CONSUMER, 1);
        }
        reply.integer(absent);
    }

    private static void deleteConsumer(Session client, Args args, Reply reply) {
        Entry entry = existing(client, args);
        Group group = named(entry, args);
        Consumer consumer = group.consumer(args.at(4));
        reply.integer(consumer == null ? 0 : consumer.pending.size());
        if (consumer != null) {
            group.removeConsumer(consumer);
            entry.changedQuietly(DELETE_CONSUMER, 1);
        }
    }
}
