package dev.cinnabar.server.internal.command.stream;

import static dev.cinnabar.server.internal.engine.Flag.DENYOOM;
import static dev.cinnabar.server.internal.engine.Flag.FAST;
import static dev.cinnabar.server.internal.engine.Flag.WRITE;
import static dev.cinnabar.server.internal.engine.KeyAccess.UPDATES;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.command.core.PartialWrites;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.storage.store.Entry;
import java.util.Locale;

/** The commands that go with idempotent XADD. */
final class ProducerCommands {
    private ProducerCommands() {}

    static void define(CommandTable table) {
        table.add("xcfgset", -2, "Sets for how long, and how many, idempotent IDs are remembered")
                .usage("<key> [IDMP-DURATION <seconds:int>] [IDMP-MAXSIZE <count:int>]")
                .flags(WRITE, FAST)
                .key(UPDATES)
                .run(ProducerCommands::configure);
        table.add("xidmprecord", 5, "Gives an entry an idempotent ID, when a log is replayed")
                .usage("<key> <producer-id> <idempotent-id> <id>")
                .flags(WRITE, DENYOOM, FAST)
                .key(UPDATES)
                .run(ProducerCommands::record);
    }

    private static void configure(Session client, Args args, Reply reply) {
        Entry entry = StreamValue.existing(client, args.at(1));
        int seconds = 0;
        int messages = 0;
        for (int at = 2; at < args.count(); at += 2) {
            if (args.is(at, "idmp-duration") && at + 1 < args.count()) {
                seconds = option(args, at, seconds, Producers.Window.MAX_SECONDS, "seconds");
            } else if (args.is(at, "idmp-maxsize") && at + 1 < args.count()) {
                messages = option(args, at, messages, Producers.Window.MAX_MESSAGES, "entries");
            } else {
                throw Errors.SYNTAX;
            }
        }
        if (args.count() == 2) {
            throw Errors.of("At least one parameter must be specified");
        }
        StreamValue stream = StreamValue.edit(entry);
        Producers.Window window = new Producers.Window(
                seconds == 0 ? stream.window.seconds() : seconds, messages == 0 ? stream.window.messages() : messages);
        if (!window.isSameAs(stream.window)) {
            stream.window = window;
            stream.useProducers().forgetAll();
            entry.changedQuietly(null, 1);
            client.engine().mixedReplication().unknownToValkey("XCFGSET");
            client.journalAs("XCFGSET", configuration(args.at(1), window));
        }
        reply.ok();
    }

    /** The arguments of an XCFGSET that leaves nothing to the settings of the server that replays it. */
    static Bytes[] configuration(Bytes key, Producers.Window window) {
        return new Bytes[] {
            key,
            Bytes.of("IDMP-DURATION"),
            Bytes.of(window.seconds()),
            Bytes.of("IDMP-MAXSIZE"),
            Bytes.of(window.messages())
        };
    }

    private static int option(Args args, int at, int before, int max, String unit) {
        String name = args.text(at).toUpperCase(Locale.ROOT);
        if (before != 0) {
            throw Errors.of(name + " specified multiple times");
        }
        long value = args.longAt(at + 1);
        if (value < 1 || value > max) {
            throw Errors.of(name + " must be between 1 and " + max + " " + unit);
        }
        return (int) value;
    }

    private static void record(Session client, Args args, Reply reply) {
        StreamId id = StreamId.parse(args.at(4));
        if (args.at(2).length() == 0 || args.at(3).length() == 0) {
            throw Errors.of((args.at(2).length() == 0 ? "producer" : "idempotent") + " ID must be non-empty");
        }
        Entry entry = StreamValue.existing(client, args.at(1));
        StreamValue stream = StreamValue.edit(entry);
        boolean replayed = client.keyspace().isReplaying();
        if (!replayed && !stream.cursor().find(id)) {
            throw Errors.of("No such message in stream");
        }
        StreamId known = replayed || stream.producers == null
                ? null
                : stream.producers.find(args.at(2), args.at(3), stream.window, client.now());
        if (known == null) {
            PartialWrites.prevent(client, args, 0);
            stream.useProducers().remember(args.at(2), args.at(3), id, stream.window, client.now());
            client.engine().mixedReplication().unknownToValkey("XIDMPRECORD");
            entry.changedQuietly(null, 1);
        } else if (!known.equals(id)) {
            throw Errors.of("IID already exists for this producer with a different stream ID");
        }
        reply.ok();
    }
}
