package dev.cinnabar.server.internal.feature.admin;

import dev.cinnabar.server.internal.engine.ChannelKind;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Info;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.engine.Stats;
import dev.cinnabar.server.internal.engine.Wait;
import dev.cinnabar.server.internal.storage.store.KeyspaceStats;
import dev.cinnabar.server.internal.storage.store.Table;
import java.util.Collection;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/** The sections of INFO that count clients and their work. */
final class ActivityInfo {
    private final Engine engine;
    private final Stats stats;
    private final Rate commands;
    private final Rate input;
    private final Rate output;
    private final Rate turns;
    private final Rate busyNanos;

    ActivityInfo(Engine engine) {
        Stats counts = engine.stats();
        this.engine = engine;
        this.stats = counts;
        this.commands = new Rate(engine, () -> counts.commandsProcessed);
        this.input = new Rate(engine, () -> counts.bytesIn);
        this.output = new Rate(engine, () -> counts.bytesOut);
        this.turns = new Rate(engine, () -> counts.loop.turns());
        this.busyNanos = new Rate(engine, () -> counts.loop.totalNanos());
    }

    void clients(Info.Fields fields) {
        List<Session> all = engine.sessions().all();
        Collection<Wait> waits = engine.waits().all();
        fields.add("connected_clients", count(all, session -> session.kind() != Session.Kind.REPLICA));
        fields.add("cluster_connections", 0);
        fields.add("maxclients", engine.sessions().maxClients());
        fields.add(
                "client_recent_max_input_buffer",
                largest(all, session -> session.link().pendingInputBytes()));
        fields.add(
                "client_recent_max_output_buffer",
                largest(all, session -> session.output().size()));
        fields.add("blocked_clients", waits.size() + engine.waits().postponedCount());
        fields.add(
                "pubsub_clients", count(all, session -> session.subscriptions().isSubscribed()));
        fields.add(
                "watching_clients", count(all, session -> session.transaction().watchedKeys() > 0));
        fields.add("clients_in_timeout_table", count(waits, wait -> wait.deadline() != Table.NEVER));
        fields.add("total_watched_keys", engine.watches().watchedKeys());
        fields.add("total_blocking_keys", keysOf(waits.stream()));
        fields.add("total_blocking_keys_on_nokey", keysOf(waits.stream().filter(Wait::wakesOnDeletion)));
    }

    void stats(Info.Fields fields) {
        KeyspaceStats keys = engine.keyspace().stats();
        fields.add("total_connections_received", stats.connectionsReceived);
        fields.add("total_commands_processed", stats.commandsProcessed);
        fields.add("instantaneous_ops_per_sec", Math.round(commands.perSecond()));
        fields.add("total_net_input_bytes", stats.bytesIn);
        fields.add("total_net_output_bytes", stats.bytesOut);
        fields.add("instantaneous_input_kbps", input.kilobytesPerSecond());
        fields.add("instantaneous_output_kbps", output.kilobytesPerSecond());
        fields.add("rejected_connections", stats.connectionsRejected);
        fields.add("expired_keys", keys.expiredKeys());
        fields.add("expired_keys_active", keys.sweptKeys());
        fields.add("expired_subkeys_active", keys.sweptFields());
        fields.add("expired_time_cap_reached_count", keys.sweepsCutShort());
        fields.add("expire_cycle_cpu_milliseconds", keys.sweepNanos() / 1_000_000);
        fields.add("keyspace_hits", keys.hits());
        fields.add("keyspace_misses", keys.misses());
        fields.add(
                "pubsub_channels",
                engine.pubSub().subscribers(ChannelKind.CHANNEL).size());
        fields.add(
                "pubsub_patterns",
                engine.pubSub().subscribers(ChannelKind.PATTERN).size());
        fields.add(
                "pubsubshard_channels",
                engine.pubSub().subscribers(ChannelKind.SHARD).size());
        fields.add("latest_fork_usec", 0);
        fields.add("total_forks", 0);
        fields.add("total_error_replies", stats.errorReplies);
        fields.add("total_reads_processed", stats.reads);
        fields.add("total_writes_processed", stats.writes);
        fields.add("client_query_buffer_limit_disconnections", stats.queryLimitDisconnections);
        fields.add("client_output_buffer_limit_disconnections", stats.outputLimitDisconnections);
        stats.loop.describe(fields);
        fields.add("instantaneous_eventloop_cycles_per_sec", Math.round(turns.perSecond()));
        fields.add(
                "instantaneous_eventloop_duration_usec",
                Math.round(busyNanos.perSecond() / 1000 / Math.max(1, turns.perSecond())));
    }

    private static <T> long count(Collection<T> all, Predicate<T> test) {
        long count = 0;
        for (T item : all) {
            count += test.test(item) ? 1 : 0;
        }
        return count;
    }

    private static long largest(List<Session> all, ToLongFunction<Session> bytes) {
        long largest = 0;
        for (Session session : all) {
            largest = Math.max(largest, bytes.applyAsLong(session));
        }
        return largest;
    }

    private static long keysOf(Stream<Wait> waits) {
        return waits.flatMap(wait -> wait.keys().stream()).distinct().count();
    }
}
