package dev.cinnabar.toolkit.social;

import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.base.Arguments;
import dev.cinnabar.toolkit.internal.key.Key;
import dev.cinnabar.toolkit.internal.protocol.Script;
import java.time.Duration;
import java.util.List;

final class RedisAccessList implements AccessList {
    private static final Script ADD = Script.beside(RedisAccessList.class, Script.NOW, "list-add.lua");
    private static final Script CHECK = Script.beside(RedisAccessList.class, Script.NOW, "list-check.lua");
    private static final Script PAGE = Script.beside(RedisAccessList.class, Script.NOW, "list-page.lua");

    private final Redis redis;
    private final SortedSide allowed;
    private final SortedSide denied;

    private final class SortedSide implements Side {
        private final Key key;

        private SortedSide(Key key) {
            this.key = key;
        }

        @Override
        public void add(String subject) {
            redis.eval(ADD, key, Arguments.id("subject", subject), 0);
        }

        @Override
        public void add(String subject, Duration lifetime) {
            redis.eval(ADD, key, Arguments.id("subject", subject), Arguments.positiveMillis("lifetime", lifetime));
        }

        @Override
        public void remove(String subject) {
            redis.call("ZREM", key, Arguments.id("subject", subject));
        }

        @Override
        public List<String> page(long offset, int count) {
            return redis.eval(PAGE, key, offset, Arguments.lastOfPage(offset, count))
                    .asStrings();
        }
    }

    RedisAccessList(Redis redis, String name) {
        this.redis = redis.refusingEviction("access lists", true);
        Key root = redis.keys("access").key(name);
        allowed = new SortedSide(root.child("allowed"));
        denied = new SortedSide(root.child("denied"));
    }

    @Override
    public Side allowed() {
        return allowed;
    }

    @Override
    public Side denied() {
        return denied;
    }

    @Override
    public Verdict check(String subject) {
        return Verdict.valueOf(redis.eval(CHECK, List.of(allowed.key, denied.key), Arguments.id("subject", subject))
                .asString());
    }
}
