package dev.cinnabar.toolkit.internal.connection;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.NotSentException;
import dev.cinnabar.toolkit.ServerErrorException;
import dev.cinnabar.toolkit.internal.async.Threads;
import dev.cinnabar.toolkit.internal.key.Key;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps each subscription on the primary of its channel's slot, where the scripts that publish to it run. All state
 * belongs to the control thread, except that the I/O thread reads the channels to deliver messages.
 */
public final class PubSub {
    private static final Logger LOG = LoggerFactory.getLogger(PubSub.class);

    private final Router router;
    private final Set<Subscription> open = ConcurrentHashMap.newKeySet();
    private final Map<Subscription, List<Node>> placements = new HashMap<>();
    private final Map<Node, Feed> feeds = new HashMap<>();

    PubSub(Router router) {
        this.router = router;
    }

    public Subscription add(Key channel, boolean onEveryShard, Subscription.Listener listener) {
        Subscription subscription =
                new Subscription(router, channel, onEveryShard, listener, router.metrics.counter("messages.dropped"));
        open.add(subscription);
        if (router.isClosed()) {
            subscription.close();
            throw new NotSentException("Cannot subscribe: " + Threads.CLOSED, null);
        }
        router.threads.control(() -> place(subscription));
        return subscription;
    }

    void remove(Subscription subscription) {
        if (open.remove(subscription)) {
            router.threads.control(() -> place(subscription));
        }
    }

    void placeAll() {
        open.forEach(this::place);
        feeds.values().forEach(Feed::followServer);
    }

    private void place(Subscription subscription) {
        List<Node> wanted = homesOf(subscription);
        List<Node> current = placements.getOrDefault(subscription, List.of());
        if (new HashSet<>(wanted).equals(new HashSet<>(current))) {
            return;
        }
        subscription.setConnected(false);
        if (wanted.isEmpty()) {
            placements.remove(subscription);
        } else {
            placements.put(subscription, wanted);
        }
        current.stream()
                .filter(node -> !wanted.contains(node))
                .forEach(node -> feed(node).leave(subscription));
        wanted.stream()
                .filter(node -> !current.contains(node))
                .forEach(node -> feed(node).join(subscription));
        report(subscription);
    }

    private List<Node> homesOf(Subscription subscription) {
        SlotMap slotMap = router.slotMap();
        SlotMap.Shard shard = slotMap.shard(subscription.channel);
        if (!open.contains(subscription) || shard == null) {
            return List.of();
        }
        return subscription.onEveryShard ? slotMap.primaries : List.of(shard.primary());
    }

    private void report(Subscription subscription) {
        List<Node> homes = placements.get(subscription);
        subscription.setConnected(
                homes != null && homes.stream().allMatch(node -> feed(node).carries(subscription)));
    }

    private Feed feed(Node node) {
        return feeds.computeIfAbsent(node, Feed::new);
    }

    void tick() {
        for (Feed feed : List.copyOf(feeds.values())) {
            if (feed.channels.isEmpty()
                    && !feed.connecting
                    && !router.slotMap().primaries.contains(feed.node)) {
                feed.drop(feed.socket);
                feeds.remove(feed.node);
            } else {
                feed.tick();
            }
        }
    }

    void close() {
        open.forEach(Subscription::close);
    }

    private static final class Channel {
        final Set<Subscription> subscriptions = ConcurrentHashMap.newKeySet();
        boolean confirmed;
        boolean refused;
    }

    /** The subscriber connection to one node. */
    private final class Feed {
        final Node node;
        final Map<String, Channel> channels = new ConcurrentHashMap<>();

        @Nullable
        Subscriber socket;

        boolean connecting;
        private Heartbeat heartbeat = new Heartbeat(router.settings);
        private @Nullable String term;
        private int failures;
        private long nextAttemptNanos = System.nanoTime();

        Feed(Node node) {
            this.node = node;
        }

        void join(Subscription subscription) {
            String name = subscription.channel.toString();
            Channel channel = channels.computeIfAbsent(name, unused -> new Channel());
            channel.subscriptions.add(subscription);
            if (channel.subscriptions.size() == 1) {
                subscribe(name, channel);
            }
            connectIfDue();
        }

        void leave(Subscription subscription) {
            String name = subscription.channel.toString();
            Channel channel = requireNonNull(channels.get(name));
            channel.subscriptions.remove(subscription);
            if (channel.subscriptions.isEmpty()) {
                channels.remove(name);
                if (socket != null) {
                    var unused = socket.ask("UNSUBSCRIBE", name);
                }
            }
        }

        boolean carries(Subscription subscription) {
            Channel channel = channels.get(subscription.channel.toString());
            return channel != null && channel.confirmed;
        }

        private void subscribe(String name, Channel channel) {
            var used = socket;
            if (used == null) {
                return;
            }
            var unused = used.ask("SUBSCRIBE", name)
                    .whenComplete((ignored, failure) -> router.threads.control(() -> {
                        if (socket != used) {
                            return;
                        }
                        if (failure instanceof ServerErrorException) {
                            router.healthCheck.refused(node, "SUBSCRIBE", failure.getMessage() + " (" + name + ")");
                        }
                        channel.refused = failure != null;
                        channel.confirmed = failure == null;
                        channel.subscriptions.forEach(PubSub.this::report);
                    }));
        }

        void tick() {
            var current = socket;
            if (current == null) {
                connectIfDue();
            } else if (current.socket.isClosed() || !heartbeat.tick(() -> probe(current))) {
                drop(current);
            }
        }

        private void probe(Subscriber current) {
            Heartbeat asked = heartbeat;
            var unused = current.ask("PING").thenRun(asked::heard);
            channels.forEach((name, channel) -> {
                if (channel.refused) {
                    subscribe(name, channel);
                }
            });
        }

        private @Nullable String primaryTerm() {
            Link link = node.main.link();
            return link == null || link.replication().isReplica ? null : link.replication().term;
        }

        /** The same address can come to mean another server, and this socket would stay with the old one. */
        void followServer() {
            if (node.main.link() != null && !Objects.equals(term, primaryTerm())) {
                drop(socket);
            }
        }

        private void connectIfDue() {
            if (socket != null || connecting || channels.isEmpty() || System.nanoTime() - nextAttemptNanos < 0) {
                return;
            }
            term = primaryTerm();
            if (term == null) {
                return;
            }
            connecting = true;
            var unused = router.connector
                    .open(
                            node.main.uri,
                            true,
                            transport -> new Subscriber(router, transport, this::deliver),
                            opened -> opened.socket)
                    .whenComplete((fresh, failure) -> router.threads.control(() -> {
                        connecting = false;
                        if (failure == null) {
                            opened(fresh);
                        } else {
                            LOG.debug("Cannot open a subscriber connection to {}", node, failure);
                            nextAttemptNanos = System.nanoTime() + router.settings.backoffNanos(++failures);
                        }
                    }));
        }

        private void opened(Subscriber fresh) {
            socket = fresh;
            failures = 0;
            heartbeat = new Heartbeat(router.settings);
            var unused = fresh.socket.whenClosed.thenRun(() -> router.threads.control(() -> drop(fresh)));
            channels.forEach(this::subscribe);
            followServer();
        }

        private void deliver(String name, byte[] message) {
            Channel channel = channels.get(name);
            if (channel != null) {
                channel.subscriptions.forEach(subscription -> Threads.logFailure(() -> subscription.offer(message)));
            }
        }

        void drop(@Nullable Subscriber lost) {
            if (lost == null || socket != lost) {
                return;
            }
            socket = null;
            for (Channel channel : channels.values()) {
                channel.confirmed = false;
                channel.subscriptions.forEach(subscription -> subscription.setConnected(false));
            }
            lost.socket.close(null);
        }
    }
}
