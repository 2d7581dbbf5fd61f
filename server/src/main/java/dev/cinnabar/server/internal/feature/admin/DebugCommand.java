package dev.cinnabar.server.internal.feature.admin;

import static dev.cinnabar.server.internal.engine.Flag.ADMIN;
import static dev.cinnabar.server.internal.engine.Flag.LOADING;
import static dev.cinnabar.server.internal.engine.Flag.NOSCRIPT;
import static dev.cinnabar.server.internal.engine.Flag.STALE;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.MemoryBudget.Share;
import dev.cinnabar.server.internal.base.bytes.Words;
import dev.cinnabar.server.internal.base.config.Setting;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.base.resp.RespWriter;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Handler;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.Table;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.IntStream;

/** DEBUG, which is off unless {@code enable-debug-command} allows it. Features {@link #add} their own subcommands. */
public final class DebugCommand implements CommandFamily {
    /** A DUMP payload's type, version and checksum. */
    private static final int DUMP_FRAME_BYTES = 11;

    private record Subcommand(int arity, String usage, String summary, Handler handler) {}

    private final Setting<ConfigCommands.Permission> permission;
    private final Function<Entry, Bytes> dump;
    private final Map<String, Subcommand> subcommands = new TreeMap<>();

    public DebugCommand(Engine engine, Function<Entry, Bytes> dump) {
        this.dump = dump;
        permission = engine.config()
                .choice("enable-debug-command", ConfigCommands.Permission.NO)
                .with(Setting.Trait.IMMUTABLE);
    }

    /** {@code arity} counts words as a command's does, with DEBUG itself. */
    public void add(String name, int arity, String usage, String summary, Handler handler) {
        subcommands.put(name, new Subcommand(arity, usage, summary, handler));
    }

    @Override
    public void define(CommandTable table) {
        table.group("server");
        table.add("debug", -2, "Helps to test the server and its clients")
                .usage("<subcommand> [<arg> ...]")
                .flags(ADMIN, NOSCRIPT, LOADING, STALE)
                .run(this::run);
        add("help", 2, "", "Prints this help", this::help);
        add("sleep", 3, "<seconds>", "Stops the server for a time, which may be a fraction", DebugCommand::sleep);
        add(
                "set-active-expire",
                3,
                "0|1",
                "Turns off or on the deletion of expired keys that nobody asks for",
                (client, args, reply) -> {
                    client.keyspace().setActiveExpiry(args.longAt(2) != 0);
                    reply.ok();
                });
        add("protocol", 3, "<type>", "Replies with a sample of a RESP3 type", DebugCommand::protocol);
        add(
                "populate",
                -3,
                "<count> [<prefix> [<size>]]",
                "Creates the strings <prefix>:0 and on",
                DebugCommand::populate);
        add("object", 3, "<key>", "Describes how a key is stored", this::object);
        add(
                "digest",
                2,
                "",
                "Returns a hash of all data",
                (client, args, reply) -> reply.simple(new Digest(dump).of(client.keyspace())));
        add("digest-value", -2, "<key> ...", "Returns a hash of each value", (client, args, reply) -> {
            reply.array(args.count() - 2);
            for (int i = 2; i < args.count(); i++) {
                reply.simple(new Digest(dump).of(client.db().inspect(args.at(i))));
            }
        });
        add("log", 3, "<message>", "Writes to the server's log", (client, args, reply) -> {
            client.engine().log().warning("DEBUG LOG: " + Words.quote(args.at(2)));
            reply.ok();
        });
    }

    private void run(Session client, Args args, Reply reply) {
        if (!permission.get().allows(client)) {
            throw Errors.of(
                    "DEBUG command not allowed. Start the server with enable-debug-command set to \"yes\", or to"
                            + " \"local\" and connect from the same machine.");
        }
        Subcommand subcommand = subcommands.get(args.keyword(1));
        if (subcommand == null
                || (subcommand.arity > 0 ? args.count() != subcommand.arity : args.count() < -subcommand.arity)) {
            throw CommandTable.badSubcommand(args);
        }
        subcommand.handler.run(client, args, reply);
    }

    private void help(Session client, Args args, Reply reply) {
        reply.array(1 + 2L * subcommands.size());
        reply.simple("DEBUG <subcommand> [<arg> [value] [opt] ...]. Subcommands are:");
        subcommands.forEach((name, subcommand) -> {
            reply.simple((name.toUpperCase(Locale.ROOT) + " " + subcommand.usage).strip());
            reply.simple("    " + subcommand.summary + ".");
        });
    }

    private static void sleep(Session client, Args args, Reply reply) {
        try {
            TimeUnit.NANOSECONDS.sleep((long) (args.doubleAt(2) * 1e9));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        reply.ok();
    }

    /** The samples are Valkey's, because the tests of client libraries expect them. */
    private static void protocol(Session client, Args args, Reply reply) {
        switch (args.keyword(2)) {
            case "string" -> reply.bulk("Hello World");
            case "integer" -> reply.integer(12_345);
            case "double" -> reply.real(3.141);
            case "bignum" -> reply.bigNumber(Bytes.of("1234567999999999999999999999999999999"));
            case "null" -> reply.nil();
            case "true", "false" -> reply.bool(args.is(2, "true"));
            case "verbatim" -> reply.text("This is a verbatim\nstring");
            case "array", "set" -> {
                reply.begin(args.is(2, "set") ? Reply.Aggregate.SET : Reply.Aggregate.ARRAY, 3);
                IntStream.range(0, 3).forEach(reply::integer);
            }
            case "map" -> {
                reply.map(3);
                for (int i = 0; i < 3; i++) {
                    reply.integer(i);
                    reply.bool(i == 1);
                }
            }
            case "attrib" -> {
                if (reply.resp3() && reply instanceof RespWriter wire) {
                    wire.line('|', Bytes.of(1));
                    wire.bulk("key-popularity");
                    wire.array(2);
                    wire.bulk("key:123");
                    wire.integer(90);
                }
                reply.bulk("Some real reply following the attribute");
            }
            case "push" -> {
                if (!reply.resp3()) {
                    throw Errors.of("RESP2 is not supported by this command");
                }
                reply.bulk("Some real reply following the push reply");
                RespWriter push = client.push();
                push.begin(Reply.Aggregate.PUSH, 2);
                push.bulk("server-cpu-usage");
                push.integer(42);
            }
            default ->
                throw Errors.of("Wrong protocol type name. Please use one of the following: "
                        + "string|integer|double|bignum|null|array|set|map|attrib|push|verbatim|true|false");
        }
    }

    private static void populate(Session client, Args args, Reply reply) {
        if (args.count() > 5) {
            throw CommandTable.badSubcommand(args);
        }
        long count = args.longAtLeast(2, 0, Errors.NOT_POSITIVE);
        String prefix = args.count() > 3 ? args.text(3) : "key";
        int size = args.count() > 4
                ? (int) args.longBetween(
                        4, 0, Math.min(client.engine().sessions().maxBulkBytes(), RespWriter.MAX_BYTES))
                : 0;
        long room = Math.min(
                client.engine().memory().limit(Share.DATA) - client.keyspace().usedBytes(),
                client.isJournalled() ? client.engine().memory().requestBytes() : Long.MAX_VALUE);
        if (count > room / (64L + prefix.length() + size)) {
            throw Errors.OUT_OF_MEMORY;
        }
        for (long i = 0; i < count; i++) {
            Bytes key = Bytes.of(prefix + ":" + i);
            if (client.db().write(key) == null) {
                byte[] text = ("value:" + i).getBytes(UTF_8);
                Bytes value = new Bytes(size == 0 ? text : Arrays.copyOf(text, size));
                client.db().putString(null, key, value, Table.NEVER).changed(null, 1);
                client.journalAs("SET", key, value); // a log must load where DEBUG is off
            }
        }
        reply.ok();
    }

    private void object(Session client, Args args, Reply reply) {
        Entry entry = client.db().inspect(args.at(2));
        if (entry == null) {
            throw Errors.NO_SUCH_KEY;
        }
        reply.simple("Value refcount:1 encoding:" + ObjectCommands.encoding(entry) + " serializedlength:"
                + (dump.apply(entry).length() - DUMP_FRAME_BYTES) + " bytes:" + entry.footprint() + " lru:"
                + entry.access());
    }
}
