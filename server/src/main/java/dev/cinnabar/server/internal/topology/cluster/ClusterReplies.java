package dev.cinnabar.server.internal.topology.cluster;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.config.Dialect;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.HashSlots;
import dev.cinnabar.server.internal.engine.Info;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.topology.node.Node;
import dev.cinnabar.server.internal.topology.node.Shard;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Collectors;

/** The slot map in the forms in which clients ask for it. */
final class ClusterReplies {
    private final SlotMap map;
    private final Node self;
    private final Shard ownShard;
    private final long now;
    private final Dialect dialect;

    ClusterReplies(Session client) {
        ClusterNode node = ClusterNode.of(client.engine());
        map = node.map();
        self = node.self();
        now = client.now();
        dialect = client.engine().dialect();
        Shard shard = map.shardOf(self);
        if (shard == null) {
            throw new CommandException("CLUSTERDOWN This node is not in the cluster");
        }
        ownShard = shard;
    }

    void id(Reply reply) {
        reply.bulk(self.id());
    }

    void shardId(Reply reply) {
        reply.bulk(ownShard.id());
    }

    void slots(Reply reply) {
        List<SlotMap.Range> ranges = map.ranges();
        reply.array(ranges.size());
        for (SlotMap.Range range : ranges) {
            List<Node> nodes = range.owner().nodes().stream()
                    .filter(node -> node.isUp() || node.equals(range.owner().primary()))
                    .toList();
            reply.array(2L + nodes.size());
            reply.integer(range.first());
            reply.integer(range.last());
            for (Node node : nodes) {
                reply.array(4);
                reply.bulk(node.host());
                reply.integer(node.port());
                reply.bulk(node.id());
                reply.map(0);
            }
        }
    }

    void shards(Reply reply) {
        reply.array(map.shards().size());
        for (Shard shard : map.shards()) {
            List<SlotMap.Range> ranges = rangesOf(shard);
            reply.map(dialect.listsShardIds() ? 3 : 2);
            reply.bulk("slots");
            reply.array(2L * ranges.size());
            for (SlotMap.Range range : ranges) {
                reply.integer(range.first());
                reply.integer(range.last());
            }
            reply.bulk("nodes");
            reply.array(shard.nodes().size());
            shard.nodes().forEach(node -> member(shard, node, reply));
            if (dialect.listsShardIds()) {
                reply.bulk("id");
                reply.bulk(shard.id());
            }
        }
    }

    private static void member(Shard shard, Node node, Reply reply) {
        String role = node.equals(shard.primary()) ? "master" : "replica";
        reply.map(7);
        List.of("id", node.id(), "port").forEach(reply::bulk);
        reply.integer(node.port());
        List.of("ip", node.host(), "endpoint", node.host(), "role", role, "replication-offset")
                .forEach(reply::bulk);
        reply.integer(node.offset());
        reply.bulk("health");
        reply.bulk(node.isUp() ? "online" : "fail");
    }

    void nodes(Reply reply) {
        reply.text(map.shards().stream()
                .flatMap(shard -> shard.nodes().stream().map(node -> line(shard, node) + "\n"))
                .collect(Collectors.joining()));
    }

    void replicas(String id, Reply reply) {
        Node node = map.nodes().stream()
                .filter(candidate -> candidate.id().equals(id))
                .findFirst()
                .orElseThrow(() -> Errors.of("Unknown node " + id));
        Shard shard = requireNonNull(map.shardOf(node));
        if (!shard.primary().equals(node)) {
            throw Errors.of("The specified node is not a master");
        }
        reply.bulks(
                shard.replicas().stream().map(replica -> line(shard, replica)).toList());
    }

    private String line(Shard shard, Node node) {
        boolean leads = node.equals(shard.primary());
        boolean isSelf = node.equals(self);
        StringJoiner line = new StringJoiner(" ")
                .add(node.id())
                .add(node.address() + "@0")
                .add((isSelf ? "myself," : "") + (leads ? "master" : "slave") + (node.isUp() ? "" : ",fail"))
                .add(leads ? "-" : shard.primary().id())
                .add("0 " + (isSelf ? 0 : now) + " " + map.epochOf(shard))
                .add(node.isUp() ? "connected" : "disconnected");
        if (leads) {
            rangesOf(shard)
                    .forEach(range ->
                            line.add(range.first() + (range.first() < range.last() ? "-" + range.last() : "")));
        }
        if (isSelf) {
            map.movingSlots().forEach(slot -> {
                Shard destination = requireNonNull(map.destination(slot));
                if (shard.equals(map.owner(slot))) {
                    line.add("[" + slot + "->-" + destination.primary().id() + "]");
                } else if (shard.equals(destination)) {
                    line.add("[" + slot + "-<-" + map.owner(slot).primary().id() + "]");
                }
            });
        }
        return line.toString();
    }

    private List<SlotMap.Range> rangesOf(Shard shard) {
        return map.ranges().stream()
                .filter(range -> range.owner().equals(shard))
                .toList();
    }

    void info(Reply reply) {
        List<Shard> serving =
                map.ranges().stream().map(SlotMap.Range::owner).distinct().toList();
        List<Shard> failed =
                serving.stream().filter(shard -> !shard.primary().isUp()).toList();
        int failedSlots = failed.stream()
                .mapToInt(shard -> map.slotsOf(shard).cardinality())
                .sum();
        StringBuilder text = new StringBuilder();
        Info.Fields fields = (name, value) -> text.append("cluster_" + name + ":" + value + "\r\n");
        fields.add("state", "ok");
        fields.add("slots_assigned", HashSlots.COUNT);
        fields.add("slots_ok", HashSlots.COUNT - failedSlots);
        fields.add("slots_pfail", 0);
        fields.add("slots_fail", failedSlots);
        fields.add("nodes_pfail", 0);
        fields.add(
                "nodes_fail", map.nodes().stream().filter(node -> !node.isUp()).count());
        fields.add("voting_nodes_pfail", 0);
        fields.add("voting_nodes_fail", failed.size());
        fields.add("known_nodes", map.nodes().size());
        fields.add("size", serving.size());
        fields.add("current_epoch", map.epoch());
        fields.add("my_epoch", map.epochOf(ownShard));
        fields.add("stats_messages_sent", 0);
        fields.add("stats_messages_received", 0);
        reply.text(text.toString());
    }
}
