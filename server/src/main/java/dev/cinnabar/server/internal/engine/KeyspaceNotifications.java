package dev.cinnabar.server.internal.engine;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.config.Config;
import dev.cinnabar.server.internal.base.config.ConfigException;
import dev.cinnabar.server.internal.base.config.Setting;
import dev.cinnabar.server.internal.storage.store.KeyEvent;
import dev.cinnabar.server.internal.storage.store.KeyListener;
import dev.cinnabar.server.internal.storage.store.Keyspace;
import java.util.function.Function;

/** Publishes what happens to keys, as {@code notify-keyspace-events} asks. */
final class KeyspaceNotifications implements KeyListener {
    /** The classes that {@code A} stands for. */
    private static final String ALL = "g$lshzxetd";

    private final PubSub pubSub;
    private final Setting<String> letters;
    private final Keyspace keyspace;
    private String enabled = "";

    KeyspaceNotifications(Config config, Keyspace keyspace, PubSub pubSub) {
        this.pubSub = pubSub;
        this.keyspace = keyspace;
        this.letters = config.declare(
                        "notify-keyspace-events", "", KeyspaceNotifications::normalize, Function.identity())
                .onChange(this::apply);
    }

    void apply() {
        enabled = letters.get().replace("A", ALL);
        keyspace.listen(this, enabled.contains("K") || enabled.contains("E"));
    }

    @Override
    public void event(int database, Bytes key, KeyEvent event) {
        if (enabled.indexOf(event.kind().letter()) < 0 || !pubSub.hasSubscribers()) {
            return;
        }
        if (enabled.contains("K")) {
            Bytes prefix = Bytes.of("__keyspace@" + database + "__:");
            byte[] channel = new byte[prefix.length() + key.length()];
            key.copyTo(channel, prefix.copyTo(channel, 0));
            pubSub.publish(new Bytes(channel), Bytes.of(event.name()));
        }
        if (enabled.contains("E")) {
            pubSub.publish(Bytes.of("__keyevent@" + database + "__:" + event.name()), key);
        }
    }

    private static String normalize(String text) {
        String given = text.replace("A", ALL);
        String order = ALL + "nKEm";
        if (!given.chars().allMatch(letter -> order.indexOf(letter) >= 0)) {
            throw new ConfigException("Invalid event class character. Use 'Ag$lshzxeKEtmdn'.");
        }
        StringBuilder normal = new StringBuilder();
        order.chars().filter(letter -> given.indexOf(letter) >= 0).forEach(normal::appendCodePoint);
        return normal.toString().replace(ALL, "A");
    }
}
