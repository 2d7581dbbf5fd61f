package dev.cinnabar.server.internal.feature.admin;

import dev.cinnabar.server.internal.base.bytes.Doubles;
import dev.cinnabar.server.internal.engine.Info;
import dev.cinnabar.server.internal.feature.memory.MemoryLimit;
import dev.cinnabar.server.internal.feature.memory.MemoryUsage;

/** The Memory section of INFO, apart from the fields of scripts and replication. */
final class MemoryInfo {
    private final MemoryLimit limit;
    private final ProcessMemory process = new ProcessMemory();

    MemoryInfo(MemoryLimit limit) {
        this.limit = limit;
    }

    void describe(Info.Fields fields) {
        MemoryUsage usage = limit.usage();
        String fragmentation = Doubles.fixed(usage.fragmentationRatio(), 2);
        fields.addBytes("used_memory", usage.used());
        process.residentBytes().ifPresent(bytes -> fields.addBytes("used_memory_rss", bytes));
        fields.addBytes("used_memory_peak", usage.peak());
        fields.add("used_memory_peak_perc", Doubles.fixed(usage.peakPercentage(), 2) + "%");
        fields.add("used_memory_overhead", usage.overhead());
        fields.add("used_memory_startup", usage.startup());
        fields.add("used_memory_dataset", usage.dataset());
        fields.add("used_memory_dataset_perc", Doubles.fixed(usage.datasetPercentage(), 2) + "%");
        fields.addBytes("total_system_memory", process.systemBytes());
        limit.describe(fields);
        fields.add("mem_allocator", "cinnabar");
        fields.add("allocator_allocated", usage.used());
        fields.add("allocator_active", usage.reserved());
        fields.add("allocator_frag_ratio", fragmentation);
        fields.add("allocator_frag_bytes", usage.fragmentedBytes());
        // Valkey divides the resident size instead. Here that would count the JVM, and set off every alert on a small
        // server.
        fields.add("mem_fragmentation_ratio", fragmentation);
        fields.add("mem_fragmentation_bytes", usage.fragmentedBytes());
        fields.add("mem_not_counted_for_evict", 0);
        fields.add("mem_clients_slaves", usage.replicas());
        fields.add("mem_clients_normal", usage.clients());
        // A large value is dropped in constant time, so nothing ever waits to be freed.
        fields.add("lazyfree_pending_objects", 0);
    }
}
