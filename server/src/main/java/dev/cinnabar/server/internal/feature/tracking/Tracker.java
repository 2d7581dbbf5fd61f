package dev.cinnabar.server.internal.feature.tracking;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.base.resp.RespWriter;
import dev.cinnabar.server.internal.engine.ClientFlag;
import dev.cinnabar.server.internal.engine.Session;
import java.util.List;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** A session that has tracking on: its options, and the way that invalidations reach it. */
final class Tracker {
    /** Which keys the client is told about. */
    enum Mode {
        /** Those that it reads. */
        DEFAULT,
        /** Those that it reads after CLIENT CACHING YES. */
        OPTIN,
        /** Those that it reads, but not after CLIENT CACHING NO. */
        OPTOUT,
        /** All that have one of its prefixes. */
        BCAST
    }

    final Session session;
    /** Boxed once, and shared by all its entries in the table. */
    final Long id;

    final TreeSet<Bytes> prefixes = new TreeSet<>();
    Mode mode = Mode.DEFAULT;
    boolean skipsOwnWrites;
    /** CLIENT CACHING was given for the next request. */
    boolean exceptsNext;
    /** CLIENT CACHING was given for the running request or transaction. */
    boolean exceptsCurrent;

    Tracker(Session session) {
        this.session = session;
        this.id = session.id();
    }

    boolean remembersReads() {
        return switch (mode) {
            case DEFAULT -> true;
            case OPTIN -> exceptsCurrent;
            case OPTOUT -> !exceptsCurrent;
            case BCAST -> false;
        };
    }

    boolean wantsWriteBy(@Nullable Session writer) {
        return !skipsOwnWrites || writer != session;
    }

    /** Null stands for all keys. */
    void invalidate(@Nullable List<Bytes> keys) {
        RespWriter message = beginMessage();
        if (message != null && keys == null) {
            message.nil();
        } else if (message != null && keys != null) {
            message.array(keys.size());
            keys.forEach(message::bulk);
        }
    }

    /** Null if nobody can be told: RESP2 has pushed messages only for a subscriber. */
    private @Nullable RespWriter beginMessage() {
        long redirect = session.details().trackingRedirect;
        Session receiver = redirect == 0 ? session : session.engine().sessions().byId(redirect);
        if (receiver == null || (redirect != 0 && receiver.isClosing())) {
            session.details().mark(ClientFlag.BROKEN_REDIRECT, true);
            if (session.resp3()) {
                push(session, "tracking-redir-broken").integer(redirect);
            }
            return null;
        }
        if (receiver.resp3()) {
            return push(receiver, "invalidate");
        }
        return redirect != 0 && receiver.subscriptions().isSubscribed()
                ? push(receiver, "message", "__redis__:invalidate")
                : null;
    }

    /** Starts a message that one more value completes. */
    private static RespWriter push(Session receiver, String... words) {
        RespWriter message = receiver.push();
        message.begin(Reply.Aggregate.PUSH, words.length + 1L);
        for (String word : words) {
            message.bulk(word);
        }
        return message;
    }
}
