package dev.cinnabar.toolkit.internal;

import java.security.SecureRandom;
import java.util.Base64;
import java.util.Deque;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What lives exactly as long as a client: its ids, its shared objects and what must be closed with it. */
final class Lifetime {
    private static final Logger LOG = LoggerFactory.getLogger(Lifetime.class);

    final String clientId;
    final AtomicLong sequence = new AtomicLong();
    private final Map<Object, Object> shared = new ConcurrentHashMap<>();
    private final Deque<AutoCloseable> resources = new ConcurrentLinkedDeque<>();
    private final AtomicBoolean closing = new AtomicBoolean();

    Lifetime() {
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

    Redis.Registration onClose(AutoCloseable resource) {
        resources.push(resource);
        return () -> resources.remove(resource);
    }

    /** Closes the resources, newest first. Returns false if that was begun before. */
    boolean end() {
        if (!closing.compareAndSet(false, true)) {
            return false;
        }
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
