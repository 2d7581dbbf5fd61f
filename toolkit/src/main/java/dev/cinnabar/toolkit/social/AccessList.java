package dev.cinnabar.toolkit.social;

import dev.cinnabar.toolkit.internal.Arguments;
import dev.cinnabar.toolkit.internal.Key;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.Script;
import java.time.Duration;
import java.util.List;

/** An allow list and a deny list, whose entries may be temporary. A subject on both is denied. */
public final class AccessList {
    private static final String NOW = "/dev/cinnabar/toolkit/internal/now.lua";
    private static final Script ADD = Script.beside(AccessList.class, NOW, "list-add.lua");
    private static final Script CHECK = Script.beside(AccessList.class, NOW, "list-check.lua");
    private static final Script PAGE = Script.beside(AccessList.class, NOW, "list-page.lua");

    private final Redis redis;
    private final Side allowed;
    private final Side denied;

    /** What the lists say of a subject. */
    public enum Verdict {
        ALLOWED,
        DENIED,
        UNLISTED
    }

    /** One of the two lists. */
    public final class Side {
        private final Key key;

        private Side(Key key) {
            this.key = key;
        }

        public void add(String subject) {
            redis.eval(ADD, key, Arguments.id("subject", subject), 0);
        }

        /** Lists the subject for this long from now, in place of any earlier entry. */
        public void add(String subject, Duration lifetime) {
            redis.eval(ADD, key, Arguments.id("subject", subject), Arguments.positiveMillis("lifetime", lifetime));
        }

        public void remove(String subject) {
            redis.call("ZREM", key, Arguments.id("subject", subject));
        }

        /** A page of the subjects, those that end soonest first. */
        public List<String> page(long offset, int count) {
            return redis.eval(PAGE, key, offset, Arguments.lastOfPage(offset, count))
                    .asStrings();
        }
    }

    /** Applications call {@code Cinnabar.accessList}. */
    public AccessList(Redis redis, String name) {
        this.redis = redis;
        Key root = redis.keys("access").key(name);
        allowed = new Side(root.child("allowed"));
        denied = new Side(root.child("denied"));
    }

    public Side allowed() {
        return allowed;
    }

    public Side denied() {
        return denied;
    }

    /** Asks the primary, so a change counts at once. */
    public Verdict check(String subject) {
        return Verdict.valueOf(redis.eval(CHECK, List.of(allowed.key, denied.key), Arguments.id("subject", subject))
                .asString());
    }
}
