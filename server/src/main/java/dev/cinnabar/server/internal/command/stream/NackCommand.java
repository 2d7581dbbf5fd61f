package dev.cinnabar.server.internal.command.stream;

import static dev.cinnabar.server.internal.engine.Flag.FAST;
import static dev.cinnabar.server.internal.engine.Flag.WRITE;
import static dev.cinnabar.server.internal.engine.KeyAccess.UPDATES;
import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.command.core.FullMemoryWrites;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.ValueType;

/** XNACK, which hands pending entries back to their group, for any consumer to claim at once. An instance is one request. */
final class NackCommand {
    private static final CommandException BAD_COUNT = Errors.of("numids must be a positive integer");

    /** What becomes of an entry's count of deliveries. */
    private enum Mode {
        /** The last delivery does not count. */
        SILENT,
        FAIL,
        /** It becomes the largest number. */
        FATAL
    }

    private final Mode mode;
    private final StreamId[] ids;
    private long givenDeliveries = -1;
    private boolean forced;

    private NackCommand(Args args) {
        mode = switch (args.keyword(3)) {
            case "silent" -> Mode.SILENT;
            case "fail" -> Mode.FAIL;
            case "fatal" -> Mode.FATAL;
            default -> throw Errors.of("mode must be SILENT, FAIL, or FATAL");
        };
        int firstId = 0;
        long count = 0;
        for (int at = 4; at < args.count(); ) {
            boolean hasValue = at + 1 < args.count();
            if (args.is(at, "ids") && hasValue) {
                count = args.longAtLeast(at + 1, 1, BAD_COUNT);
                firstId = at + 2;
                if (count > args.count() - firstId) {
                    throw Errors.of("number of IDs doesn't match numids");
                }
                at = firstId + (int) count;
            } else if (args.is(at, "retrycount") && hasValue) {
                givenDeliveries = args.longAt(at + 1);
                if (givenDeliveries < 0) {
                    throw Errors.of("Invalid RETRYCOUNT value, must be >= 0");
                }
                at += 2;
            } else if (args.is(at, "force")) {
                forced = true;
                at++;
            } else {
                throw Errors.unsupported("Unrecognized XNACK option '" + args.at(at) + "'");
            }
        }
        if (count == 0) {
            throw Errors.unsupported("syntax error, expected IDS keyword");
        }
        ids = StreamId.parseAll(args, firstId, firstId + (int) count);
    }

    static void define(CommandTable table) {
        table.add("xnack", -7, "Hands pending entries back, for any consumer to claim at once")
                .usage("<key> <group> (SILENT|FAIL|FATAL) " + StreamId.LIST_USAGE + " [RETRYCOUNT <count:int>] [FORCE]")
                .flags(WRITE, FAST)
                .key(UPDATES)
                .run((client, args, reply) -> {
                    Entry entry = client.db().write(args.at(1), ValueType.STREAM);
                    Group group = PendingCommands.group(entry, args);
                    reply.integer(new NackCommand(args).run(client, requireNonNull(entry), group));
                });
    }

    private int run(Session client, Entry entry, Group group) {
        long growth = group.bytesToIndex() + (forced ? (long) Group.PENDING_BYTES * ids.length : 0);
        if (growth > 0) {
            FullMemoryWrites.require(client, growth);
        }
        EntryCursor cursor = StreamValue.edit(entry).cursor();
        int released = 0;
        try {
            for (StreamId id : ids) {
                IdTable.Row row = group.pending.ceiling(id);
                if (row.is(id) || (forced && cursor.find(id))) {
                    group.disown(row, id, deliveries(row.is(id) ? row.get(Group.DELIVERIES) : 0));
                    released++;
                }
            }
        } finally {
            entry.changedQuietly(null, released);
        }
        if (released > 0) {
            client.engine().mixedReplication().unknownToValkey("XNACK");
            client.engine().waits().modified(client.databaseIndex(), entry.key());
        }
        return released;
    }

    private long deliveries(long before) {
        if (givenDeliveries >= 0) {
            return givenDeliveries;
        }
        return switch (mode) {
            case SILENT -> Math.max(0, before - 1);
            case FAIL -> before;
            case FATAL -> Long.MAX_VALUE;
        };
    }
}
