package dev.cinnabar.spring;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.cinnabar.toolkit.Codec;
import dev.cinnabar.toolkit.Codecs;
import dev.cinnabar.toolkit.TypeOf;
import java.lang.reflect.Type;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisClusterConnection;
import org.springframework.data.redis.connection.RedisClusterNode;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.core.Cursor;
import org.springframework.data.redis.core.HashOperations;
import org.springframework.data.redis.core.ListOperations;
import org.springframework.data.redis.core.RedisTemplate;
import org.springframework.data.redis.core.ScanOptions;
import org.springframework.data.redis.core.SetOperations;
import org.springframework.data.redis.core.ValueOperations;
import org.springframework.data.redis.core.ZSetOperations;
import org.springframework.data.redis.core.script.RedisScript;
import org.springframework.data.redis.serializer.RedisSerializer;

/**
 * Plain Redis data with string keys and typed values, on the application's own connection factory. Strings and bytes are
 * stored as they are, and other values as JSON without class names. Keys get no prefix.
 *
 * <pre>{@code
 * redis.values(Product.class).set("product:1", tea, Duration.ofHours(1));
 * Product found = redis.values(Product.class).get("product:1");
 * }</pre>
 */
public class TypedRedis {
    private final RedisConnectionFactory connections;
    private final Codecs codecs;
    private final Map<Type, RedisTemplate<String, ?>> templates = new ConcurrentHashMap<>();

    public TypedRedis(RedisConnectionFactory connections, Codecs codecs) {
        this.connections = connections;
        this.codecs = codecs;
    }

    /** Redis strings. */
    public <T> ValueOperations<String, T> values(Class<T> type) {
        return template(type).opsForValue();
    }

    public <T> HashOperations<String, String, T> hashes(Class<T> type) {
        return template(type).opsForHash();
    }

    public <T> ListOperations<String, T> lists(Class<T> type) {
        return template(type).opsForList();
    }

    public <T> SetOperations<String, T> sets(Class<T> type) {
        return template(type).opsForSet();
    }

    public <T> ZSetOperations<String, T> sortedSets(Class<T> type) {
        return template(type).opsForZSet();
    }

    /** The template behind the methods above. It is made once for each type. */
    public <T> RedisTemplate<String, T> template(Class<T> type) {
        return templateOf(type);
    }

    /** The template for a generic type, such as {@code new TypeOf<List<Product>>() {}}. */
    public <T> RedisTemplate<String, T> template(TypeOf<T> type) {
        return templateOf(type.type());
    }

    /** Returns false if there is no such key. */
    public boolean expire(String key, Duration time) {
        return Boolean.TRUE.equals(template(String.class).expire(key, time));
    }

    /** Empty if the key does not exist or never expires. */
    public Optional<Duration> timeToLive(String key) {
        Long millis = template(String.class).getExpire(key, TimeUnit.MILLISECONDS);
        return millis == null || millis < 0 ? Optional.empty() : Optional.of(Duration.ofMillis(millis));
    }

    public boolean exists(String key) {
        return Boolean.TRUE.equals(template(String.class).hasKey(key));
    }

    /** Returns how many of the keys existed. Redis frees their memory in the background. */
    public long delete(String... keys) {
        return requireNonNullElse(template(String.class).unlink(List.of(keys)), 0L);
    }

    /** Runs a script by its digest. The arguments are encoded as values are, and strings in the result are text. */
    public <T> @Nullable T script(RedisScript<T> script, List<String> keys, Object... arguments) {
        Object[] encoded = Arrays.stream(arguments)
                .map(argument -> serializer(argument.getClass()).serialize(argument))
                .toArray();
        return template(String.class)
                .execute(script, RedisSerializer.byteArray(), serializer(String.class), keys, encoded);
    }

    /** Visits the keys that match a glob, on every primary, without blocking Redis. A key can be visited twice. */
    public void scan(String pattern, Consumer<String> visitor) {
        ScanOptions options =
                ScanOptions.scanOptions().match(pattern).count(1000).build();
        try (RedisConnection connection = connections.getConnection()) {
            if (connection instanceof RedisClusterConnection cluster) {
                for (RedisClusterNode node : cluster.clusterGetNodes()) {
                    if (node.isMaster() && !node.getSlotRange().getSlots().isEmpty()) {
                        visit(cluster.scan(node, options), visitor);
                    }
                }
            } else {
                visit(connection.keyCommands().scan(options), visitor);
            }
        }
    }

    private static void visit(Cursor<byte[]> keys, Consumer<String> visitor) {
        try (keys) {
            keys.forEachRemaining(key -> visitor.accept(Codec.string().decode(key)));
        }
    }

    @SuppressWarnings("unchecked") // A type's template has that type's codec.
    private <T> RedisSerializer<T> serializer(Type type) {
        return (RedisSerializer<T>) templateOf(type).getValueSerializer();
    }

    @SuppressWarnings("unchecked") // As above.
    private <T> RedisTemplate<String, T> templateOf(Type type) {
        return (RedisTemplate<String, T>) templates.computeIfAbsent(type, this::newTemplate);
    }

    private RedisTemplate<String, ?> newTemplate(Type type) {
        Codec<?> codec = type.equals(String.class)
                ? Codec.string()
                : type.equals(byte[].class) ? Codec.bytes() : codecs.forType(type);
        RedisTemplate<String, Object> template = new RedisTemplate<>();
        template.setConnectionFactory(connections);
        template.setDefaultSerializer(new CodecSerializer<>(codec));
        template.setKeySerializer(RedisSerializer.string());
        template.setHashKeySerializer(RedisSerializer.string());
        template.afterPropertiesSet();
        return template;
    }

    private record CodecSerializer<T>(Codec<T> codec) implements RedisSerializer<T> {
        @Override
        public byte[] serialize(@Nullable T value) {
            return codec.encode(requireNonNull(value, "Redis cannot store null; delete the key instead"));
        }

        @Override
        public @Nullable T deserialize(byte @Nullable [] bytes) {
            return bytes == null ? null : codec.decode(bytes);
        }
    }
}
