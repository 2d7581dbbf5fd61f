package dev.cinnabar.server.internal.engine;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.config.Config;
import dev.cinnabar.server.internal.base.config.ConfigException;
import dev.cinnabar.server.internal.base.config.Setting;
import dev.cinnabar.server.internal.storage.store.KeyEvent;
import dev.cinnabar.server.internal.storage.store.KeyListener;
import dev.cinnabar.server.internal.storage.store.Keyspace;
import java.io.ByteArrayOutputStream;
import java.util.List;
import java.util.stream.IntStream;

/** Publishes what happens to keys and to their fields, as {@code notify-keyspace-events} asks. */
final class KeyspaceNotifications implements KeyListener {
    /** The classes that {@code A} stands for. */
    private static final String ALL = "g$lshzxetda";
    /** Valkey has no arrays, so there these classes make an {@code A}. */
    private static final String ALL_IN_VALKEY = "g$lshzxetd";
    /** The letters that choose the channels about keys. */
    private static final String KEY_CHANNELS = "KE";
    /** The letters that choose the channels about fields. */
    private static final String SUBKEY_CHANNELS = "STIV";

    private final Config config;
    private final PubSub pubSub;
    private final Setting<String> letters;
    private final Keyspace keyspace;
    private String enabled = "";

    KeyspaceNotifications(Config config, Keyspace keyspace, PubSub pubSub) {
        this.config = config;
        this.pubSub = pubSub;
        this.keyspace = keyspace;
        this.letters = config.declare("notify-keyspace-events", "", this::parse, this::print)
                .onChange(this::apply);
    }

    void apply() {
        enabled = letters.get();
        keyspace.setReportsSubkeys(enablesAny(SUBKEY_CHANNELS));
        keyspace.listen(this, enablesAny(KEY_CHANNELS + SUBKEY_CHANNELS));
    }

    private boolean enablesAny(String wanted) {
        return wanted.chars().anyMatch(this::enables);
    }

    private boolean enables(int letter) {
        return enabled.indexOf(letter) >= 0;
    }

    @Override
    public void event(int database, Bytes key, KeyEvent event) {
        if (!enables(event.kind().letter()) || !pubSub.hasSubscribers()) {
            return;
        }
        Bytes name = Bytes.of(event.name());
        if (enables('K')) {
            pubSub.publish(channel("keyspace", database, key), name);
        }
        if (enables('E')) {
            pubSub.publish(channel("keyevent", database, name), key);
        }
        if (keyspace.reportsSubkeys() && !event.subkeys().isEmpty()) {
            publishSubkeys(database, key, name, event.subkeys());
        }
    }

    private void publishSubkeys(int database, Bytes key, Bytes name, List<Bytes> subkeys) {
        Bytes list = withLengths(subkeys);
        if (enables('S')) {
            pubSub.publish(channel("subkeyspace", database, key), join(name, '|', list));
        }
        if (enables('T')) {
            pubSub.publish(channel("subkeyevent", database, name), join(withLengths(List.of(key)), '|', list));
        }
        // A line feed ends the key in this channel's name, so a key that has one would be ambiguous.
        if (enables('I') && IntStream.range(0, key.length()).noneMatch(at -> key.at(at) == '\n')) {
            for (Bytes subkey : subkeys) {
                pubSub.publish(channel("subkeyspaceitem", database, join(key, '\n', subkey)), name);
            }
        }
        if (enables('V')) {
            pubSub.publish(channel("subkeyspaceevent", database, join(name, '|', key)), list);
        }
    }

    private static Bytes channel(String kind, int database, Bytes subject) {
        return join(Bytes.of("__" + kind + "@" + database + "__"), ':', subject);
    }

    private static Bytes join(Bytes first, char separator, Bytes second) {
        byte[] joined = new byte[first.length() + 1 + second.length()];
        joined[first.copyTo(joined, 0)] = (byte) separator;
        second.copyTo(joined, first.length() + 1);
        return new Bytes(joined);
    }

    /** As in {@code 4:name,3:age}. */
    private static Bytes withLengths(List<Bytes> words) {
        ByteArrayOutputStream text = new ByteArrayOutputStream();
        for (Bytes word : words) {
            text.writeBytes(Bytes.of((text.size() == 0 ? "" : ",") + word.length() + ":")
                    .toArray());
            text.write(word.array(), word.offset(), word.length());
        }
        return new Bytes(text.toByteArray());
    }

    /** Gives the letters in their usual order, with {@code A} spelt out. */
    private String parse(String text) {
        String given = text.replace("A", ALL);
        String order = ALL + "noc" + KEY_CHANNELS + "m" + SUBKEY_CHANNELS;
        if (!given.chars().allMatch(letter -> order.indexOf(letter) >= 0)) {
            throw new ConfigException("Invalid event class character. Use 'Ag$lshzxeKEtmdn"
                    + config.dialect().pick("ocaSTIV", "") + "'.");
        }
        StringBuilder normal = new StringBuilder();
        order.chars().filter(letter -> given.indexOf(letter) >= 0).forEach(normal::appendCodePoint);
        return normal.toString();
    }

    private String print(String classes) {
        return classes.replace(ALL, "A").replace(config.dialect().pick(ALL, ALL_IN_VALKEY), "A");
    }
}
