package dev.cinnabar.toolkit.session;

import dev.cinnabar.toolkit.Codec;
import dev.cinnabar.toolkit.internal.Redis;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Login sessions with sliding expiry. Instances are immutable and cheap.
 *
 * <p>A token is a hash of the user's name, which finds the user's keys, and 192 random bits. Redis holds only a hash of
 * the token, so its contents log nobody in.
 *
 * <p>The hash of the user's name is not salted. Each use renews a session, unless it was renewed within the last second,
 * or a thousandth of the idle time-out if that is shorter.
 */
public interface Sessions<T> {
    /** For the toolkit itself: applications call {@code Cinnabar.sessions}. */
    static <T> Sessions<T> of(Redis client, String name, Codec<T> codec) {
        return new RedisSessions<>(client, name, codec);
    }

    /** A view whose sessions end after this long without use, instead of 30 minutes. */
    Sessions<T> idleTimeout(Duration timeout);

    /** A view whose sessions end this long after the login however much they are used, instead of 30 days. */
    Sessions<T> maxLifetime(Duration lifetime);

    /** A view in which a login beyond this many, instead of 100, ends the user's session that would expire first. */
    Sessions<T> maxPerUser(int sessions);

    /** Starts a session and returns its secret token, which is safe in a cookie, a header or a URL. */
    String login(String user, T data);

    /** Returns the token's session and renews it. It is empty for any text that is not a live token, and for null. */
    Optional<Session<T>> find(@Nullable String token);

    /** Replaces the session's data and renews it. Returns false, and stores nothing, if the session has ended. */
    boolean update(String token, T data);

    /** Returns whether the session was live. */
    boolean logout(@Nullable String token);

    /** Ends one of the sessions that {@link #list} gave, and returns whether it was live. */
    boolean revoke(String user, String sessionId);

    void logoutEverywhere(String user);

    /** The user's live sessions, those that expire last first. They are not renewed. One whose data the codec cannot read is logged and left out. */
    List<Session<T>> list(String user);
}
