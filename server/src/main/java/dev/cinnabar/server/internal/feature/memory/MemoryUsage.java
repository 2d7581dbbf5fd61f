package dev.cinnabar.server.internal.feature.memory;

import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.storage.store.Keyspace;

/**
 * What one server's memory is used for, in bytes, at one moment.
 *
 * @param used what {@code maxmemory} counts: the keys and values, and the {@code overhead}
 * @param reserved that, and the free space between entries
 * @param startup what is used when there are no keys
 * @param overhead the databases' own tables and indexes
 * @param clients the buffers and state of connections other than replicas', which are not part of {@code used}
 * @param replicas the same for the replicas' connections
 */
public record MemoryUsage(
        long used, long peak, long reserved, long startup, long overhead, long clients, long replicas) {

    static MemoryUsage of(Engine engine, long peak) {
        long clients = 0;
        long replicas = 0;
        for (Session session : engine.sessions().all()) {
            if (session.kind() == Session.Kind.REPLICA) {
                replicas += session.memoryBytes();
            } else {
                clients += session.memoryBytes();
            }
        }
        Keyspace keyspace = engine.keyspace();
        return new MemoryUsage(
                keyspace.usedBytes(),
                peak,
                keyspace.reservedBytes(),
                keyspace.emptyBytes(),
                keyspace.overheadBytes(),
                clients,
                replicas);
    }

    public long dataset() {
        return used - overhead;
    }

    public double datasetPercentage() {
        return 100.0 * (double) dataset() / (double) Math.max(1, used - startup);
    }

    public double peakPercentage() {
        return 100.0 * (double) used / (double) Math.max(1, peak);
    }

    public long fragmentedBytes() {
        return reserved - used;
    }

    public double fragmentationRatio() {
        return (double) reserved / (double) Math.max(1, used);
    }
}
