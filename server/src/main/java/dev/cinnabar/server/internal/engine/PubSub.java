package dev.cinnabar.server.internal.engine;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Glob;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.base.resp.RespWriter;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Channels and their subscribers. A short message is encoded once and copied; a long one is shared. */
public final class PubSub {
    private static final int FRAMING_BYTES = 256;
    private static final int MIN_SHARED_BYTES = 1024;
    private static final Bytes MESSAGE = Bytes.of("message");
    private static final Bytes PATTERN_MESSAGE = Bytes.of("pmessage");
    private static final Bytes SHARD_MESSAGE = Bytes.of("smessage");

    private final Sessions sessions;
    private final Map<Bytes, Set<Session>> channels = new HashMap<>();
    private final Map<Bytes, Set<Session>> patterns = new LinkedHashMap<>();
    private final Map<Bytes, Set<Session>> shardChannels = new HashMap<>();
    private final RespWriter encoded = new RespWriter();
    /** The copy of the message that is being published, made for its first receiver. */
    private @Nullable SharedMessage shared;

    PubSub(Sessions sessions) {
        this.sessions = sessions;
    }

    /** The subscribers of each channel or pattern that has any. */
    public Map<Bytes, Set<Session>> subscribers(ChannelKind kind) {
        return kind == ChannelKind.CHANNEL ? channels : kind == ChannelKind.PATTERN ? patterns : shardChannels;
    }

    public void subscribe(Session session, ChannelKind kind, Bytes name) {
        if (!session.subscriptions.of(kind).contains(name)) {
            session.hold(ClientMemory.SUBSCRIPTIONS, ClientMemory.NAME_BYTES + name.length());
            Bytes kept = name.copy();
            session.subscriptions.of(kind).add(kept);
            subscribers(kind)
                    .computeIfAbsent(kept, unused -> new LinkedHashSet<>())
                    .add(session);
            session.subscriptions.total++;
            sessions.applyOutputLimit(session);
        }
    }

    public void unsubscribe(Session session, ChannelKind kind, Bytes name) {
        if (session.subscriptions.of(kind).remove(name)) {
            subscribers(kind)
                    .computeIfPresent(name, (unused, all) -> all.remove(session) && all.isEmpty() ? null : all);
            session.subscriptions.total--;
            session.hold(ClientMemory.SUBSCRIPTIONS, -ClientMemory.NAME_BYTES - name.length());
            sessions.applyOutputLimit(session);
        }
    }

    void unsubscribeAll(Session session) {
        if (session.subscriptions.isSubscribed()) {
            for (ChannelKind kind : ChannelKind.values()) {
                List.copyOf(session.subscriptions.of(kind)).forEach(name -> unsubscribe(session, kind, name));
            }
        }
    }

    public boolean hasSubscribers() {
        return !channels.isEmpty() || !patterns.isEmpty();
    }

    /** Returns the number of deliveries. */
    public int publish(Bytes channel, Bytes message) {
        shared = null;
        int deliveries = deliver(channels.get(channel), MESSAGE, null, channel, message);
        if (!patterns.isEmpty()) {
            for (Map.Entry<Bytes, Set<Session>> pattern : patterns.entrySet()) {
                if (Glob.matches(pattern.getKey(), channel)) {
                    deliveries += deliver(pattern.getValue(), PATTERN_MESSAGE, pattern.getKey(), channel, message);
                }
            }
        }
        return deliveries;
    }

    public int publishToShard(Bytes channel, Bytes message) {
        shared = null;
        return deliver(shardChannels.get(channel), SHARD_MESSAGE, null, channel, message);
    }

    void trim() {
        encoded.trim();
        shared = null;
    }

    private int deliver(
            @Nullable Set<Session> receivers, Bytes type, @Nullable Bytes pattern, Bytes channel, Bytes message) {
        if (receivers == null) {
            return 0;
        }
        boolean shares = message.length() >= MIN_SHARED_BYTES;
        if (shares && shared == null) {
            shared = new SharedMessage(sessions, message);
            sessions.grew(message.length());
        }
        SharedMessage payload = shared;
        encoded.consume(encoded.size());
        // Reserves first: if a write to this shared buffer failed, the buffer would drop all later messages too.
        encoded.reserve(
                FRAMING_BYTES + (pattern == null ? 0L : pattern.length()) + channel.length() + MIN_SHARED_BYTES);
        encoded.bulk(type);
        if (pattern != null) {
            encoded.bulk(pattern);
        }
        encoded.bulk(channel);
        if (payload == null) {
            encoded.bulk(message);
        }
        Bytes body = encoded.contents();
        for (Session receiver : receivers) {
            RespWriter output = receiver.push();
            output.begin(Reply.Aggregate.PUSH, pattern == null ? 3 : 4);
            output.raw(body);
            if (payload != null) {
                receiver.pushShared(payload);
            }
        }
        return receivers.size();
    }
}
