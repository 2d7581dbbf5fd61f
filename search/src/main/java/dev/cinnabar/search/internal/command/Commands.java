package dev.cinnabar.search.internal.command;

import dev.cinnabar.search.internal.index.Catalog;
import dev.cinnabar.server.extension.CommandSpec;
import dev.cinnabar.server.extension.Registry;

/** Declares all of the module's commands. */
public final class Commands {
    private Commands() {}

    public static void declare(Registry registry, Catalog catalog, Settings settings) {
        new IndexCommands(catalog).declare(registry);
        new QueryCommands(catalog, settings).declare(registry);
        new WordCommands(catalog).declare(registry);
        new ConfigCommands(registry.host(), settings).declare(registry);
        SuggestionCommands.declare(registry);
    }

    static CommandSpec add(
            Registry registry, String name, int arity, String summary, String usage, CommandSpec.Flag... flags) {
        CommandSpec command =
                registry.command(name, arity, summary).flags(flags).categories("search");
        return usage.isEmpty() ? command : command.usage(usage);
    }
}
