package dev.cinnabar.server.internal.engine;

import dev.cinnabar.server.internal.base.resp.Reply;
import java.util.List;

/**
 * An extension, which clients know as a module. Tools look for its name before they offer its commands.
 *
 * @param version in the usual form, in which 1.2.3 is 10203
 */
public record ModuleInfo(String name, int version) {
    /** As MODULE LIST and HELLO give them. */
    public static void list(List<ModuleInfo> modules, Reply reply) {
        reply.array(modules.size());
        for (ModuleInfo module : modules) {
            reply.map(4);
            List.of("name", module.name, "ver").forEach(reply::bulk);
            reply.integer(module.version);
            List.of("path", "", "args").forEach(reply::bulk);
            reply.array(0);
        }
    }
}
