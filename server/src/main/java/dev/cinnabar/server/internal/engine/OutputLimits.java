package dev.cinnabar.server.internal.engine;

import dev.cinnabar.server.internal.base.config.Config;
import dev.cinnabar.server.internal.base.config.ConfigException;
import dev.cinnabar.server.internal.base.config.Setting;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;

/** The {@code client-output-buffer-limit} setting. Setting one class of clients leaves the others as they are. */
final class OutputLimits {
    /** Zero means no limit. */
    record Limit(long hardBytes, long softBytes, long softSeconds) {}

    private static final List<String> CLASSES = List.of("normal", "slave", "pubsub");

    private final Setting<List<Limit>> setting;

    OutputLimits(Config config, Runnable onChange) {
        List<Limit> defaults =
                List.of(new Limit(0, 0, 0), new Limit(256 << 20, 64 << 20, 60), new Limit(32 << 20, 8 << 20, 60));
        setting = config.declare("client-output-buffer-limit", defaults, this::parse, OutputLimits::print)
                .with(Setting.Trait.WORDS)
                .onChange(onChange);
    }

    Limit of(Session.Kind kind) {
        return setting.get().get(kind == Session.Kind.REPLICA ? 1 : kind == Session.Kind.PUBSUB ? 2 : 0);
    }

    private List<Limit> parse(String text) {
        List<String> words = Config.words(text.toLowerCase(Locale.ROOT));
        if (words.size() % 4 != 0) {
            throw new ConfigException("Wrong number of arguments in buffer limit configuration.");
        }
        List<Limit> limits = new ArrayList<>(setting.get());
        for (int i = 0; i < words.size(); i += 4) {
            int index = CLASSES.indexOf(words.get(i).equals("replica") ? "slave" : words.get(i));
            if (index < 0) {
                throw new ConfigException("Invalid client class specified in buffer limit configuration.");
            }
            try {
                limits.set(
                        index,
                        new Limit(
                                Config.parseMemory(words.get(i + 1)),
                                Config.parseMemory(words.get(i + 2)),
                                Integer.parseUnsignedInt(words.get(i + 3))));
            } catch (ConfigException | NumberFormatException e) {
                throw new ConfigException(
                        "Error in hard, soft or soft_seconds setting in buffer limit configuration.", e);
            }
        }
        return limits;
    }

    private static String print(List<Limit> limits) {
        StringJoiner text = new StringJoiner(" ");
        for (int i = 0; i < limits.size(); i++) {
            Limit limit = limits.get(i);
            text.add(CLASSES.get(i) + " " + limit.hardBytes + " " + limit.softBytes + " " + limit.softSeconds);
        }
        return text.toString();
    }
}
