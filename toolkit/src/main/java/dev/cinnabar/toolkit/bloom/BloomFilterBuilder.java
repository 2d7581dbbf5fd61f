package dev.cinnabar.toolkit.bloom;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.internal.Redis;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The settings of a {@link BloomFilter}. Size and rate take effect at the next rebuild. */
public final class BloomFilterBuilder {
    private final Redis redis;
    private final String name;
    private final long expectedIds;
    private double falsePositiveRate = 0.01;
    private @Nullable Supplier<? extends Stream<?>> source;

    /** For the toolkit itself: applications call {@code Cinnabar.bloomFilter}. */
    public BloomFilterBuilder(Redis client, String name, long expectedIds) {
        if (expectedIds < 1) {
            throw new IllegalArgumentException("expectedIds must be positive, but is " + expectedIds);
        }
        redis = client;
        this.name = requireNonNull(name, "name");
        this.expectedIds = expectedIds;
    }

    /** The share of unknown ids that pass once the expected number is in. The default is 0.01. */
    public BloomFilterBuilder falsePositiveRate(double rate) {
        if (!(rate >= 1e-9 && rate < 1)) {
            throw new IllegalArgumentException("falsePositiveRate must be from 1e-9 to below 1, but is " + rate);
        }
        falsePositiveRate = rate;
        return this;
    }

    /** All ids that exist. With it, one instance rebuilds the filter in the background whenever it is not ready. */
    public BloomFilterBuilder source(Supplier<? extends Stream<?>> ids) {
        source = requireNonNull(ids, "ids");
        return this;
    }

    public BloomFilter build() {
        return new RedisBloomFilter(redis, name, Shape.sizedFor(expectedIds, falsePositiveRate), source).start();
    }
}
