package dev.cinnabar.spring.console;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.key.Key;
import dev.cinnabar.toolkit.internal.protocol.Reply;
import java.security.MessageDigest;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A secret that each change must quote. Another site's page can make the operator's browser send a request, but cannot
 * read the answer that has this. Asking for JSON would not do: Actuator also takes a write's parameters from the query of
 * a request with no body. The secret is in Redis, so that instances behind a load balancer agree on it.
 */
final class ChangeToken {
    private final Redis redis;
    private final Key key;

    ChangeToken(Redis redis) {
        this.redis = redis;
        key = redis.keys("console").key("token");
    }

    String get() {
        Reply stored = redis.call("GET", key);
        if (stored.isNil()) {
            redis.call("SET", key, UUID.randomUUID().toString(), "NX");
            stored = redis.call("GET", key);
        }
        return stored.asString();
    }

    void require(@Nullable String given) {
        Reply stored = redis.call("GET", key);
        if (given == null || stored.isNil() || !MessageDigest.isEqual(stored.asBytes(), given.getBytes(UTF_8))) {
            throw new Refusal(403, "A change needs the token that this endpoint gives at /token");
        }
    }
}
