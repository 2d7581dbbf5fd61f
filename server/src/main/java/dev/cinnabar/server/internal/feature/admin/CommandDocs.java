package dev.cinnabar.server.internal.feature.admin;

import dev.cinnabar.server.internal.base.config.Config;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.Argument;
import dev.cinnabar.server.internal.engine.Command;
import dev.cinnabar.server.internal.engine.ModuleInfo;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/** Writes commands in the shape of COMMAND DOCS, from which consoles make their help and hints. */
final class CommandDocs {
    private CommandDocs() {}

    static void write(Collection<Command> commands, Reply reply) {
        reply.map(commands.size());
        for (Command command : commands) {
            reply.bulk(command.name());
            write(command, reply);
        }
    }

    private static void write(Command command, Reply reply) {
        DeferredMap map = new DeferredMap(reply);
        map.field("summary").bulk(command.summary() + ".");
        map.field("group").bulk(command.group());
        ModuleInfo module = command.module();
        if (module != null) {
            map.field("module").bulk(module.name());
        }
        arguments(command.arguments(), map);
        if (!command.subcommands().isEmpty()) {
            write(command.subcommands(), map.field("subcommands"));
        }
        map.finish();
    }

    private static void arguments(List<Argument> arguments, DeferredMap map) {
        if (!arguments.isEmpty()) {
            Reply reply = map.field("arguments");
            reply.array(arguments.size());
            arguments.forEach(argument -> write(argument, reply));
        }
    }

    private static void write(Argument argument, Reply reply) {
        DeferredMap map = new DeferredMap(reply);
        map.field("name").bulk(argument.name());
        map.field("type").bulk(Config.spell(argument.type()));
        if (argument.parts().isEmpty()) {
            map.field("display_text").bulk(argument.name());
        }
        if (argument.type() == Argument.Type.KEY) {
            map.field("key_spec_index").integer(argument.keySpec());
        }
        String token = argument.token();
        if (token != null) {
            map.field("token").bulk(token);
        }
        List<String> flags = flags(argument);
        if (!flags.isEmpty()) {
            CommandInfo.words(flags, map.field("flags"));
        }
        arguments(argument.parts(), map);
        map.finish();
    }

    private static List<String> flags(Argument argument) {
        List<String> flags = new ArrayList<>();
        if (argument.optional()) {
            flags.add("optional");
        }
        if (argument.repeat() != Argument.Repeat.NEVER) {
            flags.add("multiple");
        }
        if (argument.repeat() == Argument.Repeat.WITH_TOKEN) {
            flags.add("multiple_token");
        }
        return flags;
    }
}
