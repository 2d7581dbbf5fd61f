package dev.cinnabar.toolkit.session;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.Codec;
import dev.cinnabar.toolkit.ServerErrorException;
import dev.cinnabar.toolkit.internal.Entries;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.base.Arguments;
import dev.cinnabar.toolkit.internal.key.Key;
import dev.cinnabar.toolkit.internal.key.KeySpace;
import dev.cinnabar.toolkit.internal.protocol.Reply;
import dev.cinnabar.toolkit.internal.protocol.Script;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

final class RedisSessions<T> implements Sessions<T> {
    private static final Script LOGIN = script("login.lua");
    private static final Script TOUCH = script("touch.lua");
    private static final Script LOGOUT = script("logout.lua");
    private static final Script LIST = script("list.lua");
    private static final int ID_LENGTH = 22;
    private static final int TOKEN_LENGTH = ID_LENGTH + 1 + 32;
    private static final Base64.Encoder BASE64 = Base64.getUrlEncoder().withoutPadding();
    private static final SecureRandom RANDOM = new SecureRandom();

    private final Redis redis;
    private final KeySpace space;
    private final String name;
    private final Codec<T> codec;
    private final long idleMillis;
    private final long longestMillis;
    private final int maxPerUser;
    private final RecentIds recent;

    /** Where a token's session is kept. */
    private record Place(List<Key> keys, String id) {}

    private record Stored(long now, Reply end, Reply fields) {}

    RedisSessions(Redis redis, String name, Codec<T> codec) {
        this(
                redis.refusingEviction("sessions", true),
                name,
                codec,
                Duration.ofMinutes(30).toMillis(),
                Duration.ofDays(30).toMillis(),
                100);
    }

    private RedisSessions(
            Redis redis, String name, Codec<T> codec, long idleMillis, long longestMillis, int maxPerUser) {
        this.redis = redis;
        space = redis.keys("session");
        this.name = requireNonNull(name);
        this.codec = codec;
        this.idleMillis = idleMillis;
        this.longestMillis = longestMillis;
        this.maxPerUser = maxPerUser;
        recent = redis.shared(RecentIds.class, RecentIds::new);
    }

    private static Script script(String file) {
        return Script.beside(RedisSessions.class, Script.NOW, "sessions.lua", file);
    }

    @Override
    public Sessions<T> idleTimeout(Duration timeout) {
        return new RedisSessions<>(
                redis, name, codec, Arguments.positiveMillis("idleTimeout", timeout), longestMillis, maxPerUser);
    }

    @Override
    public Sessions<T> maxLifetime(Duration lifetime) {
        return new RedisSessions<>(
                redis, name, codec, idleMillis, Arguments.positiveMillis("maxLifetime", lifetime), maxPerUser);
    }

    @Override
    public Sessions<T> maxPerUser(int sessions) {
        return new RedisSessions<>(
                redis, name, codec, idleMillis, longestMillis, Arguments.positive("maxPerUser", sessions));
    }

    @Override
    public String login(String user, T data) {
        byte[] secret = new byte[24];
        RANDOM.nextBytes(secret);
        String tag = tagOf(user);
        String token = tag + '.' + BASE64.encodeToString(secret);
        redis.eval(
                LOGIN,
                keys(tag),
                hash(token),
                user,
                codec.encode(data),
                Math.min(idleMillis, longestMillis),
                maxPerUser);
        return token;
    }

    @Override
    public Optional<Session<T>> find(@Nullable String token) {
        return locate(token).flatMap(place -> {
            Session<T> unchanged = recent.contains(place.id, renewalStepMillis()) ? readIfRenewed(place) : null;
            return unchanged != null ? Optional.of(unchanged) : touch(place).map(this::session);
        });
    }

    /** A burst of requests renews once, which spares the server and its replicas the writes. */
    private long renewalStepMillis() {
        return Math.min(1000, idleMillis / 1000);
    }

    private Optional<Reply> touch(Place place, Object... data) {
        Reply reply = redis.eval(TOUCH, place.keys, place.id, idleMillis, longestMillis, renewalStepMillis(), data);
        if (reply.asBoolean()) {
            recent.add(place.id);
        }
        return Optional.of(reply).filter(Reply::asBoolean);
    }

    /**
     * Reads a live session that needs no renewal with plain commands, which cost the server a third of the script. In
     * every other case it returns null, and the script decides.
     */
    private @Nullable Session<T> readIfRenewed(Place place) {
        Redis plain = redis.withExpiringKeys(false); // The session's own end is checked here.
        Stored stored;
        try {
            stored = Redis.await(() -> {
                var now = plain.serverMillisAsync(place.keys.get(0));
                var end = plain.callAsync("ZSCORE", place.keys.get(0), place.id);
                var fields = plain.callAsync("HMGET", place.keys.get(1), "user", place.id, place.id + '@');
                return CompletableFuture.allOf(now, end, fields)
                        .thenApply(done -> new Stored(now.join(), end.join(), fields.join()));
            });
        } catch (ServerErrorException e) {
            return null; // A proxy may refuse TIME outside a script.
        }
        if (stored.end.isNil() || stored.fields.get(1).isNil()) {
            return null;
        }
        long end = (long) stored.end.asDouble();
        long start = stored.fields.get(2).asLong();
        long gain = Math.min(stored.now + idleMillis, start + longestMillis) - end;
        return end > stored.now && gain >= 0 && gain <= renewalStepMillis()
                ? session(place.id, stored.fields.get(0), stored.fields.get(1), start, end)
                : null;
    }

    @Override
    public boolean update(String token, T data) {
        return locate(token)
                .flatMap(place -> touch(place, (Object) codec.encode(data)))
                .isPresent();
    }

    @Override
    public boolean logout(@Nullable String token) {
        return locate(token)
                .filter(place -> redis.eval(LOGOUT, place.keys, place.id).asBoolean())
                .isPresent();
    }

    @Override
    public boolean revoke(String user, String sessionId) {
        return sessionId.length() == ID_LENGTH
                && isBase64(sessionId, 0, ID_LENGTH)
                && redis.eval(LOGOUT, keys(tagOf(user)), sessionId).asBoolean();
    }

    @Override
    public void logoutEverywhere(String user) {
        List<Key> keys = keys(tagOf(user));
        redis.call("UNLINK", keys.get(0), keys.get(1));
    }

    @Override
    public List<Session<T>> list(String user) {
        List<Key> keys = keys(tagOf(user));
        return Entries.readable(
                redis, "session", keys.get(1), redis.eval(LIST, keys).asList(), this::session);
    }

    /** A token is the user's tag, a dot and a secret. */
    private Optional<Place> locate(@Nullable String token) {
        return token != null
                        && token.length() == TOKEN_LENGTH
                        && token.charAt(ID_LENGTH) == '.'
                        && isBase64(token, 0, ID_LENGTH)
                        && isBase64(token, ID_LENGTH + 1, TOKEN_LENGTH)
                ? Optional.of(new Place(keys(token.substring(0, ID_LENGTH)), hash(token)))
                : Optional.empty();
    }

    private static boolean isBase64(String text, int from, int to) {
        for (int at = from; at < to; at++) {
            char next = text.charAt(at);
            if (next != '-' && next != '_' && (next > 'z' || !Character.isLetterOrDigit(next))) {
                return false;
            }
        }
        return true;
    }

    private Session<T> session(Reply fields) {
        return session(
                fields.get(0).asString(),
                fields.get(1),
                fields.get(2),
                fields.get(3).asLong(),
                fields.get(4).asLong());
    }

    private Session<T> session(String id, Reply user, Reply data, long startMillis, long endMillis) {
        return new Session<>(
                id,
                user.asString(),
                codec.decode(data.asBytes()),
                Instant.ofEpochMilli(startMillis),
                Instant.ofEpochMilli(endMillis));
    }

    private List<Key> keys(String tag) {
        Key ends = space.key(name, tag);
        return List.of(ends, ends.child("records"));
    }

    private static String tagOf(String user) {
        return hash(Arguments.id("user", user));
    }

    private static String hash(String text) {
        try {
            return BASE64.encodeToString(
                    Arrays.copyOf(MessageDigest.getInstance("SHA-256").digest(text.getBytes(UTF_8)), 16));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }
}
