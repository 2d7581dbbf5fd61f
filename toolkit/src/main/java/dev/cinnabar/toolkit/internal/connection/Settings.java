package dev.cinnabar.toolkit.internal.connection;

import dev.cinnabar.toolkit.Codecs;
import dev.cinnabar.toolkit.internal.key.KeySpace;
import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SslOptions;
import java.nio.channels.ByteChannel;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What the builder collected; it documents each value. */
public record Settings(
        List<RedisURI> uris,
        @Nullable AbstractRedisClient template,
        @Nullable Login login,
        @Nullable Login sentinelLogin,
        @Nullable SslOptions tls,
        @Nullable Function<Runnable, ByteChannel> inProcess,
        String keyPrefix,
        Duration timeout,
        Duration connectTimeout,
        Duration heartbeat,
        int maxPendingCalls,
        boolean startWhileDown,
        boolean readFromReplicas,
        boolean allowEviction,
        Codecs codecs,
        InstantSource clock) {

    /** Credentials; a null user is the default user. */
    public record Login(@Nullable String user, String password) {
        @Override
        public String toString() {
            return "Login[" + user + "]";
        }
    }

    public KeySpace keys(String kind) {
        return new KeySpace(keyPrefix, kind, uris.get(0).getDatabase());
    }

    /** How often heartbeats and the deadlines of asynchronous calls are checked. */
    long tickNanos() {
        return Math.max(5_000_000, Math.min(100_000_000, Math.min(heartbeat.toNanos(), timeout.toNanos()) / 10));
    }

    /** The pause before connecting again: it doubles from 20 ms up to the heartbeat, with jitter. */
    long backoffNanos(int failures) {
        long limit = Math.min(heartbeat.toNanos(), 20_000_000L << Math.min(failures, 10));
        return ThreadLocalRandom.current().nextLong(limit / 2, limit);
    }
}
