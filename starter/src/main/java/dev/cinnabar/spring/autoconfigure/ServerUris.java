package dev.cinnabar.spring.autoconfigure;

import static java.util.Objects.requireNonNull;

import io.lettuce.core.RedisURI;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisNode;
import org.springframework.data.redis.connection.RedisPassword;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.RedisSocketConfiguration;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;

/** Turns Spring's description of the servers into the URIs that the toolkit takes. */
final class ServerUris {
    private ServerUris() {}

    /** The addresses, credentials and database. TLS is the client's to add. */
    static List<RedisURI> of(RedisConfiguration servers) {
        if (servers instanceof RedisSentinelConfiguration sentinel) {
            RedisURI.Builder uri = RedisURI.builder()
                    .withSentinelMasterId(requireNonNull(sentinel.getMaster()).getName())
                    .withDatabase(sentinel.getDatabase());
            for (RedisNode node : sentinel.getSentinels()) {
                uri.withSentinel(login(at(node), sentinel.getSentinelUsername(), sentinel.getSentinelPassword()));
            }
            return List.of(login(uri, sentinel.getUsername(), sentinel.getPassword()));
        } else if (servers instanceof RedisClusterConfiguration cluster) {
            return cluster.getClusterNodes().stream()
                    .map(node -> login(at(node), cluster.getUsername(), cluster.getPassword()))
                    .toList();
        } else if (servers instanceof RedisSocketConfiguration socket) {
            return List.of(login(
                    RedisURI.Builder.socket(socket.getSocket()).withDatabase(socket.getDatabase()),
                    socket.getUsername(),
                    socket.getPassword()));
        }
        RedisStandaloneConfiguration one = (RedisStandaloneConfiguration) servers;
        return List.of(login(
                RedisURI.Builder.redis(one.getHostName(), one.getPort()).withDatabase(one.getDatabase()),
                one.getUsername(),
                one.getPassword()));
    }

    /** The URI and those of its Sentinels, which are reached with the same client's settings. */
    static List<RedisURI> withSentinels(RedisURI uri) {
        return Stream.concat(Stream.of(uri), uri.getSentinels().stream()).toList();
    }

    private static RedisURI.Builder at(RedisNode node) {
        return RedisURI.Builder.redis(node.getHost(), requireNonNull(node.getPort()));
    }

    private static RedisURI login(RedisURI.Builder uri, @Nullable String user, RedisPassword password) {
        password.toOptional().ifPresent(secret -> {
            if (user == null || user.isBlank()) {
                uri.withPassword(secret);
            } else {
                uri.withAuthentication(user, secret);
            }
        });
        return uri.build();
    }
}
