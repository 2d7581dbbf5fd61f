package dev.cinnabar.server.internal.feature.admin;

import dev.cinnabar.server.internal.base.bytes.Heap;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Flag;
import dev.cinnabar.server.internal.engine.Info;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.engine.Tip;
import dev.cinnabar.server.internal.feature.memory.MemoryLimit;
import dev.cinnabar.server.internal.feature.memory.MemoryUsage;
import dev.cinnabar.server.internal.storage.store.Keyspace;
import java.util.stream.IntStream;

/** The MEMORY subcommands that concern the whole server, and the Memory section of INFO. */
public final class MemoryCommands implements CommandFamily {
    private static final long LARGE_CLIENT_BYTES = 10 << 20;

    private final MemoryLimit limit;

    public MemoryCommands(Engine engine, MemoryLimit limit) {
        this.limit = limit;
        // These fields go first, because redis-cli --stat reads the first field whose name starts with used_memory.
        engine.info().addFirst(Info.Section.MEMORY, new MemoryInfo(limit)::describe);
    }

    @Override
    public void define(CommandTable table) {
        table.group("server");
        table.add("memory|stats", 2, "Says what the memory is used for")
                .tips(Tip.NONDETERMINISTIC_OUTPUT, Tip.TO_ALL_SHARDS, Tip.SPECIAL_REPLY)
                .run(this::stats);
        table.add("memory|doctor", 2, "Points out memory problems")
                .tips(Tip.NONDETERMINISTIC_OUTPUT, Tip.TO_ALL_SHARDS, Tip.SPECIAL_REPLY)
                .run((client, args, reply) -> reply.text(diagnose(client.engine())));
        table.add("memory|malloc-stats", 2, "Describes the JVM's heap")
                .tips(Tip.NONDETERMINISTIC_OUTPUT, Tip.TO_ALL_SHARDS, Tip.SPECIAL_REPLY)
                .flags(Flag.LOADING)
                .run((client, args, reply) -> {
                    Runtime jvm = Runtime.getRuntime();
                    reply.text("JVM heap in bytes: " + (jvm.totalMemory() - jvm.freeMemory()) + " used, "
                            + jvm.totalMemory() + " committed, " + jvm.maxMemory() + " at most\n");
                });
        table.add("memory|purge", 2, "Asks the JVM to collect garbage and give memory back")
                .tips(Tip.TO_ALL_SHARDS, Tip.ALL_SUCCEED)
                .flags(Flag.LOADING)
                .run((client, args, reply) -> {
                    client.keyspace().compactFully();
                    Heap.collect();
                    reply.ok();
                });
    }

    private void stats(Session client, Args args, Reply reply) {
        Keyspace keyspace = client.keyspace();
        MemoryUsage usage = limit.usage();
        long keys = IntStream.range(0, keyspace.databaseCount())
                .mapToLong(i -> keyspace.database(i).size())
                .sum();
        DeferredMap stats = new DeferredMap(reply);
        stats.field("peak.allocated").integer(usage.peak());
        stats.field("total.allocated").integer(usage.used());
        stats.field("startup.allocated").integer(usage.startup());
        stats.field("clients.slaves").integer(usage.replicas());
        stats.field("clients.normal").integer(usage.clients());
        stats.field("overhead.total").integer(usage.overhead());
        stats.field("keys.count").integer(keys);
        stats.field("keys.bytes-per-key").integer(keys == 0 ? 0 : (usage.used() - usage.startup()) / keys);
        stats.field("dataset.bytes").integer(usage.dataset());
        stats.field("dataset.percentage").real(usage.datasetPercentage());
        stats.field("peak.percentage").real(usage.peakPercentage());
        stats.field("fragmentation").real(usage.fragmentationRatio());
        stats.field("fragmentation.bytes").integer(usage.fragmentedBytes());
        stats.finish();
    }

    private static String diagnose(Engine engine) {
        StringBuilder findings = new StringBuilder();
        long heap = engine.memory().budget().heapBytes();
        if (engine.keyspace().usedBytes() > heap / 2) {
            findings.append("The data takes over half of the JVM's " + heap
                    + " bytes. Raise -Xmx, or set maxmemory and a policy.\n");
        }
        for (Session session : engine.sessions().all()) {
            if (session.memoryBytes() > LARGE_CLIENT_BYTES) {
                findings.append("Client " + session.id() + " holds " + session.memoryBytes()
                        + " bytes of requests and unread replies. See CLIENT LIST and client-output-buffer-limit.\n");
            }
        }
        return findings.isEmpty() ? "No memory problem was found.\n" : findings.toString();
    }
}
