package dev.cinnabar.server.internal.feature.extension;

import dev.cinnabar.server.extension.Extension;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.rdb.Rdb;
import java.util.ArrayList;
import java.util.List;
import java.util.ServiceLoader;

/** Finds a server's extensions and installs them. */
public final class Extensions {
    private Extensions() {}

    /**
     * Installs those that are built in, those that {@link ServiceLoader} finds, and those given to the builder. A given extension
     * takes the place of a found one of the same class.
     *
     * @throws ConfigException if one cannot be installed
     */
    public static void install(Engine engine, Rdb rdb, List<Extension> builtIn, List<Extension> given) {
        Types types = new Types(engine, rdb);
        EngineHost host = new EngineHost(engine, types);
        List<Extension> found = new ArrayList<>(builtIn);
        for (Extension extension : ServiceLoader.load(Extension.class)) {
            if (given.stream().noneMatch(other -> other.getClass() == extension.getClass())) {
                found.add(extension);
            }
        }
        for (Extension extension : found) {
            new Installation(engine, rdb, types, host, extension).install(false);
        }
        for (Extension extension : given) {
            new Installation(engine, rdb, types, host, extension).install(true);
        }
    }
}
