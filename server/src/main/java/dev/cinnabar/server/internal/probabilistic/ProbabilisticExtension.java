package dev.cinnabar.server.internal.probabilistic;

import dev.cinnabar.server.extension.Extension;
import dev.cinnabar.server.extension.Registry;

/** The types of RedisBloom, under its name and version, by which clients decide what they may send. */
public final class ProbabilisticExtension implements Extension {
    @Override
    public String name() {
        return "bf";
    }

    @Override
    public int version() {
        return 80_800;
    }

    @Override
    public void install(Registry registry) {
        Settings settings = new Settings(registry);
        registry.lazily(() -> {
            registry.type(RedisBloomType.TYPE);
            registry.type(SeededBloomType.TYPE);
            registry.type(CuckooFilter.TYPE);
            registry.type(CountMinSketch.TYPE);
            registry.type(TopK.TYPE);
            registry.type(TDigest.TYPE);

            new BloomCommands(registry.host(), settings).declare(registry);
            new CuckooCommands(settings).declare(registry);
            CountMinCommands.declare(registry);
            TopKCommands.declare(registry);
            TDigestCommands.declare(registry);
        });
    }
}
