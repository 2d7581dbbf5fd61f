package dev.cinnabar.server.internal.feature.memory;

import com.sun.management.GarbageCollectionNotificationInfo;
import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.management.ListenerNotFoundException;
import javax.management.Notification;
import javax.management.NotificationEmitter;
import javax.management.NotificationListener;
import javax.management.openmbean.CompositeData;
import org.jspecify.annotations.Nullable;

/**
 * One marking cycle of G1, beside the running server, which {@code System.gc()} would stop. The JVM has no call for that,
 * so periodic collections are turned on until the first has begun.
 */
final class ConcurrentCycle implements NotificationListener {
    private static final String INTERVAL_OPTION = "G1PeriodicGCInterval";
    private static final AtomicBoolean REQUESTED = new AtomicBoolean();

    private final HotSpotDiagnosticMXBean options = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
    private final String usualInterval = options.getVMOption(INTERVAL_OPTION).getValue();
    private final NotificationEmitter collector;

    private ConcurrentCycle(NotificationEmitter collector) {
        this.collector = collector;
    }

    /**
     * A collection follows within about a second. It begins a cycle, unless G1 uses it to finish the previous one. Under another
     * collector nothing happens.
     */
    static void request() {
        for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans()) {
            if (collector.getName().equals("G1 Young Generation") && !REQUESTED.getAndSet(true)) {
                new ConcurrentCycle((NotificationEmitter) collector).start();
            }
        }
    }

    /** Whether the collection that was asked for is still to come. */
    static boolean isRequested() {
        return REQUESTED.get();
    }

    private void start() {
        collector.addNotificationListener(this, null, null);
        options.setVMOption(INTERVAL_OPTION, "5");
    }

    @Override
    public void handleNotification(Notification notification, @Nullable Object unused) {
        CompositeData details = (CompositeData) notification.getUserData();
        if (GarbageCollectionNotificationInfo.from(details).getGcCause().equals("G1 Periodic Collection")) {
            options.setVMOption(INTERVAL_OPTION, usualInterval);
            try {
                collector.removeNotificationListener(this);
            } catch (ListenerNotFoundException e) {
                throw new IllegalStateException(e);
            }
            REQUESTED.set(false);
        }
    }
}
