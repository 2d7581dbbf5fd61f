package dev.cinnabar.server.internal.command.core;

import static dev.cinnabar.server.internal.engine.Flag.FAST;
import static dev.cinnabar.server.internal.engine.Flag.MAY_REPLICATE;
import static dev.cinnabar.server.internal.engine.Flag.NOSCRIPT;
import static dev.cinnabar.server.internal.engine.Flag.WHILE_SUBSCRIBED;
import static dev.cinnabar.server.internal.engine.KeyAccess.CHANNEL;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Glob;
import dev.cinnabar.server.internal.base.config.Dialect;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.ChannelKind;
import dev.cinnabar.server.internal.engine.Command;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Flag;
import dev.cinnabar.server.internal.engine.Mode;
import dev.cinnabar.server.internal.engine.Session;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Publishing and subscribing. */
public final class PubSubCommands implements CommandFamily {
    @Override
    public void define(CommandTable table) {
        table.group("pubsub");
        subscription(table, ChannelKind.CHANNEL, "channels");
        subscription(table, ChannelKind.PATTERN, "channels that match patterns");
        subscription(table, ChannelKind.SHARD, "shard channels");
        pubSub(table.add("publish", 3, "Sends a message to a channel").usage("<channel> <message>"))
                .flags(FAST, MAY_REPLICATE)
                .run((client, args, reply) -> {
                    reply.integer(client.engine().pubSub().publish(args.at(1), args.at(2)));
                    replicate(client, args);
                });
        pubSub(table.add("spublish", 3, "Sends a message to a shard channel").usage("<channel> <message>"))
                .flags(FAST, MAY_REPLICATE)
                .key(CHANNEL)
                .run((client, args, reply) -> {
                    reply.integer(client.engine().pubSub().publishToShard(args.at(1), args.at(2)));
                    replicate(client, args);
                });
        listings(table, ChannelKind.CHANNEL, "pubsub|", "channels");
        listings(table, ChannelKind.SHARD, "pubsub|shard", "shard channels");
        pubSub(table.add("pubsub|numpat", 2, "Counts the patterns that have subscribers"))
                .run((client, args, reply) -> reply.integer(client.engine()
                        .pubSub()
                        .subscribers(ChannelKind.PATTERN)
                        .size()));
    }

    /** In a cluster, messages reach the replicas as they reach every other node. */
    private static void replicate(Session client, Args args) {
        if (client.engine().mode() != Mode.CLUSTER) {
            client.engine().journal().replicas().append(client.databaseIndex(), args);
        }
    }

    private static Command pubSub(Command command) {
        return command.flags(Flag.PUBSUB, Flag.LOADING, Flag.STALE);
    }

    private static void subscription(CommandTable table, ChannelKind kind, String what) {
        String usage = kind == ChannelKind.PATTERN ? "<pattern:pattern> ..." : "<channel> ...";
        Command subscribe = pubSub(table.add(kind.word("subscribe"), -2, "Listens to " + what)
                        .usage(usage))
                .flags(NOSCRIPT, WHILE_SUBSCRIBED);
        subscribe.flagWhen(Dialect::refusesSubscriptionsWhenFull, Flag.DENYOOM).run((client, args, reply) -> {
            for (int i = 1; i < args.count(); i++) {
                client.engine().pubSub().subscribe(client, kind, args.at(i));
                acknowledge(client, kind, "subscribe", args.at(i), reply);
            }
        });
        Command unsubscribe = pubSub(table.add(kind.word("unsubscribe"), -1, "Stops listening to " + what)
                        .usage("[" + usage + "]"))
                .flags(NOSCRIPT, WHILE_SUBSCRIBED);
        unsubscribe.run((client, args, reply) -> {
            List<Bytes> names = args.count() == 1
                    ? List.copyOf(client.subscriptions().of(kind))
                    : IntStream.range(1, args.count()).mapToObj(args::at).toList();
            for (Bytes name : names) {
                client.engine().pubSub().unsubscribe(client, kind, name);
                acknowledge(client, kind, "unsubscribe", name, reply);
            }
            if (names.isEmpty()) {
                acknowledge(client, kind, "unsubscribe", null, reply);
            }
        });
        if (kind == ChannelKind.SHARD) {
            subscribe.keys(1, -1, 1, CHANNEL);
            unsubscribe.keys(1, -1, 1, CHANNEL);
        }
    }

    private static void acknowledge(Session client, ChannelKind kind, String word, @Nullable Bytes name, Reply reply) {
        // Acknowledgements go out even when replies are off.
        Reply target = client.replies() == Session.Replies.ON ? reply : client.push();
        target.begin(Reply.Aggregate.PUSH, 3);
        target.bulk(kind.word(word));
        target.bulkOrNil(name);
        target.integer(client.subscriptions().reportedCount(kind));
    }

    private static void listings(CommandTable table, ChannelKind kind, String prefix, String what) {
        pubSub(table.add(prefix + "channels", -2, "Lists the " + what + " that have subscribers"))
                .usage("[<pattern:pattern>]")
                .run((client, args, reply) -> {
                    if (args.count() > 3) {
                        throw CommandTable.badSubcommand(args);
                    }
                    List<Bytes> names = client.engine().pubSub().subscribers(kind).keySet().stream()
                            .filter(name -> args.count() == 2 || Glob.matches(args.at(2), name))
                            .toList();
                    reply.array(names.size());
                    names.forEach(reply::bulk);
                });
        pubSub(table.add(prefix + "numsub", -2, "Counts the subscribers of " + what))
                .usage("[<channel> ...]")
                .run((client, args, reply) -> {
                    reply.array((args.count() - 2L) * 2);
                    for (int i = 2; i < args.count(); i++) {
                        reply.bulk(args.at(i));
                        reply.integer(client.engine()
                                .pubSub()
                                .subscribers(kind)
                                .getOrDefault(args.at(i), Set.of())
                                .size());
                    }
                });
    }
}
