package dev.cinnabar.toolkit.social;

import dev.cinnabar.toolkit.internal.Redis;
import java.time.Duration;
import java.util.List;

/** An allow list and a deny list, whose entries may be temporary. A subject on both is denied. */
public interface AccessList {
    /** For the toolkit itself: applications call {@code Cinnabar.accessList}. */
    static AccessList of(Redis client, String name) {
        return new RedisAccessList(client, name);
    }

    /** What the lists say of a subject. */
    enum Verdict {
        ALLOWED,
        DENIED,
        UNLISTED
    }

    /** One of the two lists. */
    interface Side {
        void add(String subject);

        /** Lists the subject for this long from now, in place of any earlier entry. */
        void add(String subject, Duration lifetime);

        void remove(String subject);

        /** A page of the subjects, those that end soonest first. */
        List<String> page(long offset, int count);
    }

    Side allowed();

    Side denied();

    /** Asks the primary, so a change counts at once. */
    Verdict check(String subject);
}
