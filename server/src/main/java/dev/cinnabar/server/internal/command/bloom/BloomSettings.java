package dev.cinnabar.server.internal.command.bloom;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Doubles;
import dev.cinnabar.server.internal.base.config.Config;
import dev.cinnabar.server.internal.base.config.ConfigException;
import dev.cinnabar.server.internal.base.config.Setting;
import dev.cinnabar.server.internal.engine.Session;

/** The defaults for new filters, and the limit for all. */
final class BloomSettings {
    static final long MAX_EXPANSION = 0xFFFFFFFFL;

    final Setting<Long> capacity;
    final Setting<Long> expansion;
    final Setting<Double> errorRate;
    final Setting<Double> tightening;
    final Setting<Boolean> randomSeed;
    private final Setting<Long> maxBytes;

    BloomSettings(Config config) {
        capacity = config.number("bf.bloom-capacity", 100, 1, Long.MAX_VALUE);
        expansion = config.number("bf.bloom-expansion", 2, 0, MAX_EXPANSION);
        errorRate = ratio(config, "bf.bloom-fp-rate", 0.01);
        tightening = ratio(config, "bf.bloom-tightening-ratio", 0.5);
        randomSeed = config.flag("bf.bloom-use-random-seed", true);
        maxBytes = config.memory("bf.bloom-memory-usage-limit", 128L << 20, 0, Long.MAX_VALUE);
    }

    /** What a primary or a log has already accepted is never refused. */
    long maxBytes(Session client) {
        return client.kind() == Session.Kind.PRIMARY ? Long.MAX_VALUE : maxBytes.get();
    }

    static boolean isRatio(double value) {
        return value > 0 && value < 1;
    }

    private static Setting<Double> ratio(Config config, String name, double initial) {
        return config.declare(
                name,
                initial,
                BloomSettings::parseRatio,
                value -> Doubles.toBytes(value).toString());
    }

    private static double parseRatio(String text) {
        double value = Doubles.parse(Bytes.of(text));
        if (!isRatio(value)) {
            throw new ConfigException("argument must be a number above 0 and below 1");
        }
        return value;
    }
}
