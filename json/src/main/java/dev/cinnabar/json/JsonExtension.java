package dev.cinnabar.json;

import dev.cinnabar.json.internal.command.JsonCommands;
import dev.cinnabar.json.internal.storage.JsonType;
import dev.cinnabar.server.extension.Extension;
import dev.cinnabar.server.extension.Registry;

/** The JSON.* commands of RedisJSON. A server finds this by itself when {@code cinnabar-json} is on the class path. */
public final class JsonExtension implements Extension {
    /** Creates the extension, which holds no state. */
    public JsonExtension() {}

    @Override
    public String name() {
        return "ReJSON";
    }

    /** Returns the version of RedisJSON whose commands these are. */
    @Override
    public int version() {
        return 80800;
    }

    @Override
    public void install(Registry registry) {
        registry.type(JsonType.INSTANCE);
        registry.lazily(() -> JsonCommands.declare(registry));
    }
}
