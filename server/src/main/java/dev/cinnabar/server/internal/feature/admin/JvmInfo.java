package dev.cinnabar.server.internal.feature.admin;

import dev.cinnabar.server.internal.base.bytes.Heap;
import dev.cinnabar.server.internal.engine.Info;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.util.List;

/** The JVM section of INFO: the heap and its collectors, which an embedded server shares with its application. */
final class JvmInfo {
    private JvmInfo() {}

    static void describe(Info.Fields fields) {
        Runtime jvm = Runtime.getRuntime();
        fields.addBytes("jvm_heap_used", Heap.usedBytes());
        fields.addBytes("jvm_heap_committed", jvm.totalMemory());
        fields.addBytes("jvm_heap_max", jvm.maxMemory());
        List<GarbageCollectorMXBean> collectors = ManagementFactory.getGarbageCollectorMXBeans();
        for (int i = 0; i < collectors.size(); i++) {
            GarbageCollectorMXBean collector = collectors.get(i);
            fields.add(
                    "jvm_collector" + i,
                    "name=" + collector.getName() + ",collections=" + collector.getCollectionCount() + ",milliseconds="
                            + collector.getCollectionTime());
        }
    }
}
