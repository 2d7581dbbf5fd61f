package dev.cinnabar.server.internal.topology.sentinel;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.config.Config;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.Command;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandObserver;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Flag;
import dev.cinnabar.server.internal.engine.Gate;
import dev.cinnabar.server.internal.engine.Handler;
import dev.cinnabar.server.internal.engine.Info;
import dev.cinnabar.server.internal.engine.Mode;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.topology.node.Node;
import dev.cinnabar.server.internal.topology.node.Shard;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Turns a server into a Sentinel as clients know one: it answers SENTINEL, and knows no command for data. */
final class SentinelCommands implements CommandFamily, Gate, CommandObserver {
    private static final Set<String> KNOWN = Set.of(
            "acl auth client command hello info ping psubscribe punsubscribe quit role sentinel shutdown subscribe unsubscribe"
                    .split(" ", -1));

    private final MonitoredShard monitored;
    private final Node self;
    private final AtomicBoolean failingOver = new AtomicBoolean();
    /** The primary that each client was last given. */
    private final Map<Session, Node> told = new HashMap<>();

    SentinelCommands(MonitoredShard monitored, Node self) {
        this.monitored = monitored;
        this.self = self;
    }

    void install(Engine engine) {
        engine.setMode(Mode.SENTINEL);
        engine.commands().include(this);
        engine.admission().setGate(Stage.CLUSTER, this);
        engine.dispatcher().observe(this, true);
        engine.sessions().onRelease(told::remove);
        engine.lifecycle().onStart(() -> {
            requireNonNull(engine.commands().byName("info")).run(this::info);
            requireNonNull(engine.commands().byName("role")).run((client, args, reply) -> {
                reply.array(2);
                reply.bulk("sentinel");
                reply.bulks(List.of(MonitoredShard.PRIMARY_NAME));
            });
        });
    }

    @Override
    public void check(Session session, Command command, Args args, int flags) {
        Command parent = command.parent();
        if (!KNOWN.contains((parent == null ? command : parent).name())) {
            throw CommandTable.unknownCommand(args, session.engine().dialect());
        }
    }

    /**
     * Jedis asks for the primary and then subscribes, and never asks again. A real failover takes seconds, but ours fits
     * between the two requests, so a client that has missed one in this way is told of it.
     */
    @Override
    public void ran(Session session, Command command, Args args, long nanos) {
        Node known = session.subscriptions().isSubscribed() ? told.remove(session) : null;
        if (known != null) {
            monitored.announceSwitchSince(known, session.engine());
        }
    }

    @Override
    public void define(CommandTable table) {
        table.group("sentinel");
        add(table, "myid", 2, "Gives this Sentinel's id").run((client, args, reply) -> reply.bulk(self.id()));
        for (String role : List.of("master", "primary")) {
            add(table, "get-" + role + "-addr-by-name", 3, "Gives the primary's host and port")
                    .run(this::address);
            named(table, role, "Describes the primary", (client, args, reply) -> describePrimary(reply));
        }
        for (String name : List.of("masters", "primaries")) {
            add(table, name, 2, "Describes each primary").run((client, args, reply) -> {
                reply.array(1);
                describePrimary(reply);
            });
        }
        for (String name : List.of("replicas", "slaves")) {
            named(table, name, "Describes the replicas", (client, args, reply) -> describeReplicas(reply));
        }
        named(table, "sentinels", "Describes the other Sentinels", (client, args, reply) -> describeSentinels(reply));
        named(table, "ckquorum", "Tells whether a majority of the Sentinels is up", this::checkQuorum);
        named(table, "failover", "Promotes a replica", this::failOver);
    }

    private static Command add(CommandTable table, String name, int arity, String summary) {
        return table.add("sentinel|" + name, arity, summary)
                .usage(arity == 3 ? "<primary-name>" : "")
                .flags(Flag.ADMIN);
    }

    private static void named(CommandTable table, String name, String summary, Handler handler) {
        add(table, name, 3, summary).run((client, args, reply) -> {
            if (!args.text(2).equals(MonitoredShard.PRIMARY_NAME)) {
                throw Errors.of("No such master with that name");
            }
            handler.run(client, args, reply);
        });
    }

    private void address(Session client, Args args, Reply reply) {
        if (args.text(2).equals(MonitoredShard.PRIMARY_NAME)) {
            Node primary = monitored.shard().primary();
            told.put(client, primary);
            reply.bulks(List.of(primary.host(), Integer.toString(primary.port())));
        } else {
            reply.nilArray();
        }
    }

    private void describePrimary(Reply reply) {
        Shard shard = monitored.shard();
        Node primary = shard.primary();
        Map<String, Object> fields = fields(MonitoredShard.PRIMARY_NAME, primary, primary.runId(), "master");
        fields.put("role-reported", "master");
        fields.put("config-epoch", monitored.epoch());
        fields.put("num-slaves", shard.replicas().size());
        fields.put("num-other-sentinels", monitored.sentinels().size() - 1);
        fields.put("quorum", quorum());
        fields.put("failover-timeout", 180_000);
        fields.put("parallel-syncs", 1);
        write(fields, reply);
    }

    private void describeReplicas(Reply reply) {
        Shard shard = monitored.shard();
        List<Node> announced =
                shard.replicas().stream().filter(Node::isAnnounced).toList();
        reply.array(announced.size());
        for (Node replica : announced) {
            Map<String, Object> fields = fields(replica.address(), replica, replica.runId(), "slave");
            fields.put("role-reported", "slave");
            fields.put("master-link-down-time", 0);
            fields.put("master-link-status", replica.isLinked() ? "ok" : "err");
            fields.put("master-host", shard.primary().host());
            fields.put("master-port", shard.primary().port());
            fields.put("slave-priority", replica.priority());
            fields.put("slave-repl-offset", replica.offset());
            fields.put("replica-announced", 1);
            write(fields, reply);
        }
    }

    private void describeSentinels(Reply reply) {
        List<Node> others = monitored.sentinels().stream()
                .filter(node -> !node.equals(self))
                .toList();
        reply.array(others.size());
        others.forEach(other -> write(fields(other.id(), other, other.id(), "sentinel"), reply));
    }

    /** The timers are those of an instance that has just answered, because some clients parse them. */
    private static Map<String, Object> fields(String name, Node node, String runId, String role) {
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("name", name);
        fields.put("ip", node.host());
        fields.put("port", node.port());
        fields.put("runid", runId);
        fields.put("flags", node.isUp() ? role : "s_down," + role + ",disconnected");
        List.of("link-pending-commands", "last-ping-sent", "last-ok-ping-reply", "last-ping-reply")
                .forEach(timer -> fields.put(timer, 0));
        fields.put("down-after-milliseconds", 30_000);
        return fields;
    }

    private static void write(Map<String, Object> fields, Reply reply) {
        reply.map(fields.size());
        fields.forEach((name, value) -> {
            reply.bulk(name);
            reply.bulk(value.toString());
        });
    }

    private int quorum() {
        return monitored.sentinels().size() / 2 + 1;
    }

    private void checkQuorum(Session client, Args args, Reply reply) {
        long usable = monitored.sentinels().stream().filter(Node::isUp).count();
        if (usable < quorum()) {
            throw new CommandException("NOQUORUM " + usable + " usable Sentinels. A failover needs " + quorum());
        }
        reply.simple("OK " + usable + " usable Sentinels. Quorum and failover authorization can be reached");
    }

    /** The failover waits for this server's thread, so it needs one of its own. */
    private void failOver(Session client, Args args, Reply reply) {
        if (monitored.shard().replicas().stream().noneMatch(node -> node.isUp() && node.priority() > 0)) {
            throw new CommandException("NOGOODSLAVE No suitable replica to promote");
        } else if (failingOver.getAndSet(true)) {
            throw new CommandException("INPROG Failover already in progress");
        }
        Thread thread = new Thread(
                () -> {
                    try {
                        monitored.failOver();
                    } catch (IllegalStateException e) {
                        self.post(engine -> engine.log().warning("The failover has failed: " + e.getMessage()));
                    } finally {
                        failingOver.set(false);
                    }
                },
                "cinnabar-failover");
        thread.setDaemon(true);
        thread.start();
        reply.ok();
    }

    private void info(Session client, Args args, Reply reply) {
        Set<String> asked =
                IntStream.range(1, args.count()).mapToObj(args::keyword).collect(Collectors.toSet());
        boolean all =
                asked.isEmpty() || Stream.of("all", "default", "everything").anyMatch(asked::contains);
        StringJoiner text = new StringJoiner("\r\n");
        Stream.of(Info.Section.SERVER, Info.Section.CLIENTS, Info.Section.CPU, Info.Section.STATS)
                .filter(section -> all || asked.contains(Config.spell(section)))
                .forEach(section -> text.add(client.engine().info().print(Set.of(section), title -> false)));
        if (all || asked.contains("sentinel")) {
            Shard shard = monitored.shard();
            text.add(
                    "# Sentinel\r\nsentinel_masters:1\r\nsentinel_tilt:0\r\nmaster0:name=" + MonitoredShard.PRIMARY_NAME
                            + ",status=" + (shard.primary().isUp() ? "ok" : "odown")
                            + ",address=" + shard.primary().address()
                            + ",slaves=" + shard.replicas().size()
                            + ",sentinels=" + monitored.sentinels().size() + "\r\n");
        }
        reply.text(text.toString());
    }
}
