package dev.cinnabar.server.internal.engine;

import dev.cinnabar.server.internal.bytes.Bytes;
import dev.cinnabar.server.internal.bytes.Glob;
import dev.cinnabar.server.internal.resp.Reply;
import dev.cinnabar.server.internal.resp.RespWriter;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Channels and their subscribers. A message is encoded once, however many receive it. */
public final class PubSub {
    private static final int FRAMING_BYTES = 256;
    private static final Bytes MESSAGE = Bytes.of("message");
    private static final Bytes PATTERN_MESSAGE = Bytes.of("pmessage");
    private static final Bytes SHARD_MESSAGE = Bytes.of("smessage");

    private final Sessions sessions;
    private final Map<Bytes, Set<Session>> channels = new HashMap<>();
    private final Map<Bytes, Set<Session>> patterns = new LinkedHashMap<>();
    private final Map<Bytes, Set<Session>> shardChannels = new HashMap<>();
    private final RespWriter encoded = new RespWriter();

    PubSub(Sessions sessions) {
        this.sessions = sessions;
    }

    /** The subscribers of each channel or pattern that has any. */
    public Map<Bytes, Set<Session>> subscribers(ChannelKind kind) {
        return kind == ChannelKind.CHANNEL ? channels : kind == ChannelKind.PATTERN ? patterns : shardChannels;
    }

    public void subscribe(Session session, ChannelKind kind, Bytes name) {
        if (!session.subscriptions.of(kind).contains(name)) {
            session.hold(Holding.SUBSCRIPTIONS, Holding.NAME_BYTES + name.length());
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
            session.hold(Holding.SUBSCRIPTIONS, -Holding.NAME_BYTES - name.length());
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
        return deliver(shardChannels.get(channel), SHARD_MESSAGE, null, channel, message);
    }

    void trim() {
        encoded.trim();
    }

    private int deliver(
            @Nullable Set<Session> receivers, Bytes type, @Nullable Bytes pattern, Bytes channel, Bytes message) {
        if (receivers == null) {
            return 0;
        }
        encoded.consume(encoded.size());
        // Were this shared buffer abandoned, it would spoil every later message.
        encoded.reserve(
                FRAMING_BYTES + (pattern == null ? 0L : pattern.length()) + channel.length() + message.length());
        encoded.bulk(type);
        if (pattern != null) {
            encoded.bulk(pattern);
        }
        encoded.bulk(channel);
        encoded.bulk(message);
        Bytes body = encoded.contents();
        for (Session receiver : receivers) {
            RespWriter output = receiver.push();
            output.begin(Reply.Aggregate.PUSH, pattern == null ? 3 : 4);
            output.raw(body);
        }
        return receivers.size();
    }
}
