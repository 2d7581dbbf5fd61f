package dev.cinnabar.toolkit;

import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.RedisClusterURIUtil;
import java.lang.reflect.Field;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;

/** Finds the server addresses in what the user gave. */
final class Addresses {
    private Addresses() {}

    static List<RedisURI> parse(String... uris) {
        List<RedisURI> parsed = new ArrayList<>();
        for (String uri : uris) {
            try {
                URI address = URI.create(uri.strip().replaceFirst("^valkey", "redis"));
                RedisURI single = RedisURI.create(address);
                boolean severalHosts =
                        single.getHost() != null && single.getHost().contains(",");
                parsed.addAll(severalHosts ? RedisClusterURIUtil.toRedisURIs(address) : List.of(single));
            } catch (IllegalArgumentException | IllegalStateException e) {
                // Neither the text nor the cause is passed on: both can hold the password.
                throw new IllegalArgumentException(
                        "Not a Redis URI. Write redis://user:password@host:port/database, rediss://... or"
                                + " redis-sentinel://host:port#primaryName, and percent-encode special characters in a password");
            }
        }
        return parsed;
    }

    /**
     * Only for a client that is given without its addresses. Lettuce has no public accessor for them. Its events carry a
     * URI's text, but with the passwords masked, and without the Sentinels' credentials or any credentials provider. Its
     * address resolver sees the whole URI, but is fixed when the client is made.
     */
    static List<RedisURI> of(AbstractRedisClient client) {
        String advice = "Cannot tell this client's address: pass it, as in Cinnabar.builder(client, uri)";
        try {
            boolean cluster = client instanceof RedisClusterClient;
            Field field = cluster
                    ? RedisClusterClient.class.getDeclaredField("initialUris")
                    : RedisClient.class.getDeclaredField("redisURI");
            field.setAccessible(true);
            List<RedisURI> uris = new ArrayList<>();
            for (Object item : cluster ? (Iterable<?>) field.get(client) : List.of(field.get(client))) {
                if (item instanceof RedisURI uri
                        && (uri.getHost() != null
                                || uri.getSocket() != null
                                || !uri.getSentinels().isEmpty())) {
                    uris.add(uri);
                }
            }
            if (uris.isEmpty()) {
                throw new IllegalArgumentException(advice);
            }
            return uris;
        } catch (ReflectiveOperationException e) {
            throw new IllegalArgumentException(advice, e);
        }
    }
}
