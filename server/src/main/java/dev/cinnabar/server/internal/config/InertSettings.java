package dev.cinnabar.server.internal.config;

import java.util.List;

/** Settings that existing files and tools use, and that mean nothing here. They are accepted and remembered. */
public final class InertSettings {
    private InertSettings() {}

    public static void declare(Config config) {
        config.text("dir", ".");
        config.text("save", "").with(Setting.Trait.WORDS, Setting.Trait.ACCUMULATES);
        config.flag("appendonly", false);
        config.integer("list-max-listpack-size list-max-ziplist-size", -2, Integer.MIN_VALUE, Integer.MAX_VALUE)
                .with(Setting.Trait.INERT);
        config.integer("list-compress-depth", 0, 0, Integer.MAX_VALUE).with(Setting.Trait.INERT);
        config.integer("hz", 10, 0, Integer.MAX_VALUE).with(Setting.Trait.INERT);
        for (String kind : List.of("eviction", "expire", "server-del", "user-del", "user-flush")) {
            config.flag("lazyfree-lazy-" + kind, true).with(Setting.Trait.INERT);
        }
    }
}
