package dev.cinnabar.toolkit.internal.metrics;

import dev.cinnabar.toolkit.internal.base.Registration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** What a client's recipes offer to an operator's console. Nothing here does any work until it is asked. */
public final class Inventory {
    private final Map<Class<?>, Set<Object>> parts = new ConcurrentHashMap<>();

    /** The queues that the client has used. */
    public interface Queues {
        /** Asks Redis now. */
        List<Queue> read();
    }

    /** The counts of a queue, and the age of its oldest waiting message, which is 0 if none waits. */
    public record Queue(String name, long ready, long delayed, long held, long dead, long oldestMillis) {}

    /** The locks and permits that are held by the instances which report theirs. */
    public interface Holds {
        /** Lists this client's present holds in Redis, in place of those that it listed before. */
        void report();

        /** The oldest of the listed holds that the server still knows. */
        List<Hold> oldest(int count);

        /** Returns false if the hold has ended. */
        boolean release(String handle);
    }

    /** A hold. Its handle stands for this hold, and for no later one of the same lock. */
    public record Hold(
            String handle,
            String name,
            String kind,
            int permits,
            String host,
            String thread,
            long ageMillis,
            long leaseMillis) {}

    /** A flash sale that the client takes part in. */
    public interface Sale {
        String name();

        /** About so many of its items, in no order. */
        List<Item> items(int count);
    }

    /** An item on sale. Units are taken once they are reserved. */
    public record Item(String name, long stock, long taken) {}

    Inventory() {}

    public <T> Registration add(Class<T> kind, T part) {
        Set<Object> ofKind = parts.computeIfAbsent(kind, unused -> ConcurrentHashMap.newKeySet());
        ofKind.add(part);
        return () -> ofKind.remove(part);
    }

    public <T> List<T> all(Class<T> kind) {
        return parts.getOrDefault(kind, Set.of()).stream().map(kind::cast).toList();
    }
}
