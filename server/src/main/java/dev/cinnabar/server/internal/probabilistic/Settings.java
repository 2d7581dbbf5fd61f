package dev.cinnabar.server.internal.probabilistic;

import dev.cinnabar.server.extension.Call;
import dev.cinnabar.server.extension.Host;
import dev.cinnabar.server.extension.Registry;
import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Doubles;
import java.util.function.Supplier;

/** The defaults for new filters, and their limits. Where valkey-bloom and RedisBloom name one differently, it has both names. */
final class Settings {
    /** The bounds that RedisBloom sets. */
    static final long MAX_CAPACITY = 1L << 30;

    static final int MAX_EXPANSION = 32_768;

    private static final long VALKEY_MAX_BYTES = 128L << 20;

    final Supplier<Long> bloomCapacity;
    final Supplier<Long> bloomExpansion;
    final Supplier<Double> bloomErrorRate;
    final Supplier<Double> bloomTightening;
    final Supplier<Boolean> bloomRandomSeed;
    final Supplier<Long> cuckooCapacity;
    final Supplier<Long> cuckooBucketSize;
    final Supplier<Long> cuckooIterations;
    final Supplier<Long> cuckooExpansion;
    final Supplier<Long> cuckooMaxTables;
    private final Supplier<Long> bloomMaxBytes;
    private final Host host;

    Settings(Registry registry) {
        host = registry.host();
        bloomCapacity = registry.numberSetting("bf.bloom-capacity bf-initial-size", 100, 1, Long.MAX_VALUE);
        bloomExpansion =
                registry.numberSetting("bf.bloom-expansion bf-expansion-factor", 2, 0, BloomPlan.MAX_EXPANSION);
        bloomErrorRate = registry.setting("bf.bloom-fp-rate bf-error-rate", 0.01, Settings::parseRatio);
        bloomTightening =
                registry.setting("bf.bloom-tightening-ratio", BloomType.REDIS_TIGHTENING, Settings::parseRatio);
        bloomRandomSeed = registry.flagSetting("bf.bloom-use-random-seed", true);
        bloomMaxBytes = registry.memorySetting("bf.bloom-memory-usage-limit", VALKEY_MAX_BYTES, 0, Long.MAX_VALUE);
        cuckooCapacity = registry.numberSetting("cf-initial-size", 1024, 4, MAX_CAPACITY);
        cuckooBucketSize = registry.numberSetting("cf-bucket-size", 2, 1, CuckooFilter.MAX_BUCKET_SIZE);
        cuckooIterations = registry.numberSetting("cf-max-iterations", 20, 1, CuckooFilter.MAX_ITERATIONS);
        cuckooExpansion = registry.numberSetting("cf-expansion-factor", 1, 0, MAX_EXPANSION);
        cuckooMaxTables = registry.numberSetting("cf-max-expansions", 32, 1, 65_536);
    }

    /** What a primary or a log has already accepted is never refused. Redis has no limit unless one is set. */
    long bloomMaxBytes(Call call) {
        long limit = bloomMaxBytes.get();
        return call.isReplayed() || (host.presentsAsRedis() && limit == VALKEY_MAX_BYTES) ? Long.MAX_VALUE : limit;
    }

    static boolean isRatio(double value) {
        return value > 0 && value < 1;
    }

    private static double parseRatio(String text) {
        double value = Doubles.parse(Bytes.of(text));
        if (!isRatio(value)) {
            throw new IllegalArgumentException("argument must be a number above 0 and below 1");
        }
        return value;
    }
}
