package dev.cinnabar.server.internal.feature.script;

import dev.cinnabar.server.internal.base.config.Config;
import org.jspecify.annotations.Nullable;

/** What a script or function may declare about itself. */
enum ScriptFlag {
    NO_WRITES,
    ALLOW_OOM,
    ALLOW_STALE,
    NO_CLUSTER,
    ALLOW_CROSS_SLOT_KEYS;

    static @Nullable ScriptFlag named(String name) {
        for (ScriptFlag flag : values()) {
            if (Config.spell(flag).equals(name)) {
                return flag;
            }
        }
        return null;
    }
}
