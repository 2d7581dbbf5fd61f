package dev.cinnabar.server.internal.feature.memory;

import dev.cinnabar.server.internal.base.bytes.MemoryBudget.Share;
import dev.cinnabar.server.internal.base.config.Config;
import dev.cinnabar.server.internal.base.config.ConfigException;
import dev.cinnabar.server.internal.base.config.Setting;
import dev.cinnabar.server.internal.engine.ClientFlag;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Info;
import dev.cinnabar.server.internal.engine.Session;
import java.util.Comparator;
import java.util.List;

/**
 * Disconnects the clients that take the most memory, when all together hold more than {@code maxmemory-clients} or more
 * than their share of the heap. Their memory is added up about once a tick, and sooner if it grows fast.
 */
public final class ClientEviction {

    private static final long MIN_BYTES = 128 * 1024;
    /** Closing an idle client frees next to nothing, and {@code maxclients} bounds their number. */
    private static final long MIN_EVICTED_BYTES = 2048;

    /** Counting a client costs several cache misses, so more than this many are counted less often. */
    private static final int CLIENTS_PER_TICK = 1000;

    private final Engine engine;
    /** Bytes, or if negative a percentage of {@code maxmemory}. */
    private final Setting<Long> setting;

    private long evictedClients;
    private long checkedTraffic;
    private long uncheckedGrowth;
    private int uncountedTicks;

    private ClientEviction(Engine engine) {
        this.engine = engine;
        setting = engine.config()
                .declare(
                        "maxmemory-clients",
                        0L,
                        ClientEviction::parse,
                        value -> value < 0 ? -value + "%" : value.toString());
    }

    public static void install(Engine engine) {
        ClientEviction eviction = new ClientEviction(engine);
        engine.scheduler().everyTick(eviction::afterTraffic);
        engine.sessions().onGrowth(eviction::beforeGrowth);
        engine.stats().onReset(() -> eviction.evictedClients = 0);
        engine.info().add(Info.Section.STATS, fields -> fields.add("evicted_clients", eviction.evictedClients));
    }

    private static long parse(String text) {
        if (!text.endsWith("%")) {
            return Config.parseMemory(text);
        }
        long percent = Config.parseNumber(text.substring(0, text.length() - 1));
        if (percent < 0 || percent > 100) {
            throw new ConfigException("percentage argument must be less or equal to 100");
        }
        return -percent;
    }

    private long limit() {
        long bytes = setting.get() >= 0
                ? setting.get()
                : engine.config().shared().maxMemory.get() / 100 * -setting.get();
        long share = engine.memory().limit(Share.CLIENTS);
        return bytes == 0 ? share : Math.min(share, Math.max(MIN_BYTES, bytes));
    }

    private void afterTraffic() {
        long traffic = engine.stats().bytesIn
                + engine.stats().bytesOut
                + engine.sessions().count();
        if (checkedTraffic != traffic && ++uncountedTicks > engine.sessions().count() / CLIENTS_PER_TICK) {
            uncountedTicks = 0;
            checkedTraffic = traffic;
            enforce();
        }
    }

    private void beforeGrowth(long bytes) {
        uncheckedGrowth += Math.max(0, bytes);
        if (uncheckedGrowth > engine.sessions().maxClientBytes() / 8) {
            uncheckedGrowth = 0;
            engine.sessions().all().forEach(client -> client.output().trim());
            enforce();
        }
    }

    private void enforce() {
        List<Session> clients = engine.sessions().all();
        clients.removeIf(client -> client.output().isAbandoned()
                || client.details().marks.contains(ClientFlag.NO_EVICT)
                || client.kind() == Session.Kind.REPLICA
                || client.kind() == Session.Kind.PRIMARY);
        // A shared message is freed with the last client that has yet to receive it.
        long own = clients.stream().mapToLong(ClientEviction::ownBytes).sum();
        long limit = limit();
        engine.memory().claim(Share.CLIENTS, Math.min(own + engine.sessions().sharedBytes(), limit));
        if (own + engine.sessions().sharedBytes() <= limit) {
            return;
        }
        clients.sort(Comparator.comparingLong(Session::memoryBytes).reversed());
        for (Session client : clients) {
            if (own + engine.sessions().sharedBytes() <= limit || client.memoryBytes() <= MIN_EVICTED_BYTES) {
                break;
            }
            own -= ownBytes(client);
            evictedClients++;
            engine.log()
                    .warning("Closing " + client.link().remoteAddress()
                            + ", the largest of clients whose buffers outgrew maxmemory-clients or the heap");
            engine.sessions().evict(client);
        }
    }

    private static long ownBytes(Session client) {
        return client.memoryBytes() - client.link().sharedBytes();
    }
}
