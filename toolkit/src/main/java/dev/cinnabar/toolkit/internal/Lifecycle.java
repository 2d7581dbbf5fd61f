package dev.cinnabar.toolkit.internal;

import dev.cinnabar.toolkit.internal.base.Registration;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.Base64;
import java.util.Deque;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What lives exactly as long as a client: its ids, its shared objects and what must be closed with it. */
final class Lifecycle {
    private static final Logger LOG = LoggerFactory.getLogger(Lifecycle.class);

    /** Longer than any process lives, and short enough to count in nanoseconds. */
    static final Duration NO_LIMIT = Duration.ofDays(36_500);

    final String clientId;
    final AtomicLong sequence = new AtomicLong();
    private final Map<Object, Object> shared = new ConcurrentHashMap<>();
    private final Deque<AutoCloseable> resources = new ConcurrentLinkedDeque<>();
    private final Set<WorkSource> workSources = ConcurrentHashMap.newKeySet();
    private final AtomicBoolean closing = new AtomicBoolean();
    private volatile boolean stopping;

    /** When handlers are given up on, by {@link System#nanoTime()}. It only ever comes nearer. */
    private final AtomicLong deadline = new AtomicLong(System.nanoTime() + NO_LIMIT.toNanos());

    Lifecycle() {
        byte[] random = new byte[12];
        new SecureRandom().nextBytes(random);
        clientId = Base64.getUrlEncoder().encodeToString(random);
    }

    <T> T shared(Class<T> type, Supplier<T> factory) {
        Object found = shared.get(type);
        if (found == null) {
            // Not computeIfAbsent: a factory may ask for another shared object.
            synchronized (this) {
                found = shared.get(type);
                if (found == null) {
                    found = factory.get();
                    shared.put(type, found);
                }
            }
        }
        return type.cast(found);
    }

    Registration onClose(AutoCloseable resource) {
        resources.push(resource);
        return () -> resources.remove(resource);
    }

    Registration addWorkSource(WorkSource source) {
        workSources.add(source);
        return () -> workSources.remove(source);
    }

    boolean isStopping() {
        return stopping;
    }

    void stopWorkSources(Duration limit) {
        long end = System.nanoTime() + (limit.compareTo(NO_LIMIT) < 0 ? limit : NO_LIMIT).toNanos();
        deadline.updateAndGet(earlier -> earlier - end < 0 ? earlier : end);
        stopping = true;
        workSources.forEach(WorkSource::stop);
    }

    void awaitHandlers() {
        for (WorkSource source : workSources) {
            source.stop(); // A running handler may have added it since.
            source.awaitHandlers(deadline.get() - System.nanoTime());
        }
    }

    /**
     * Lets running handlers finish while their locks and caches still work, and then closes the resources, newest first.
     * Returns false if that was begun before.
     */
    boolean end() {
        if (!closing.compareAndSet(false, true)) {
            return false;
        }
        stopWorkSources(NO_LIMIT);
        awaitHandlers();
        for (AutoCloseable resource = resources.poll(); resource != null; resource = resources.poll()) {
            try {
                resource.close();
            } catch (Exception e) {
                LOG.warn("Could not close {}", resource, e);
            }
        }
        return true;
    }
}
