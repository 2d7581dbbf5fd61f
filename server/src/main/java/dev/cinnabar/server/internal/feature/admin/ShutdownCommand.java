package dev.cinnabar.server.internal.feature.admin;

import static dev.cinnabar.server.internal.engine.Flag.ADMIN;
import static dev.cinnabar.server.internal.engine.Flag.ALLOW_BUSY;
import static dev.cinnabar.server.internal.engine.Flag.LOADING;
import static dev.cinnabar.server.internal.engine.Flag.NOSCRIPT;
import static dev.cinnabar.server.internal.engine.Flag.NO_MULTI;
import static dev.cinnabar.server.internal.engine.Flag.STALE;

import dev.cinnabar.server.internal.base.config.Config;
import dev.cinnabar.server.internal.base.config.ConfigException;
import dev.cinnabar.server.internal.base.config.Setting;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Lifecycle;
import dev.cinnabar.server.internal.engine.Session;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;

/** SHUTDOWN, and the setting that gives a signal the same options. */
public final class ShutdownCommand implements CommandFamily {
    @Override
    public void define(CommandTable table) {
        table.group("server");
        table.add("shutdown", -1, "Stops the server")
                .usage("[[NOSAVE|SAVE] [NOW] [FORCE] [SAFE] | ABORT]")
                .flags(ADMIN, NOSCRIPT, LOADING, STALE, NO_MULTI, ALLOW_BUSY)
                .run(ShutdownCommand::shutDown);
    }

    /** The options of the shutdown that a signal starts. It is always forced, since the JVM ends either way. */
    public static Supplier<Set<Lifecycle.ShutdownOption>> optionsOnSignal(Config config) {
        Setting<String> setting = config.declare(
                        "shutdown-on-sigterm", "default", ShutdownCommand::checkSignalOptions, Function.identity())
                .with(Setting.Trait.WORDS);
        return () -> {
            Set<Lifecycle.ShutdownOption> options = EnumSet.allOf(Lifecycle.ShutdownOption.class);
            options.removeIf(option -> !Config.words(setting.get()).contains(Config.spell(option)));
            options.add(Lifecycle.ShutdownOption.FORCE);
            return options;
        };
    }

    private static String checkSignalOptions(String text) {
        List<String> known = List.of("default", "save", "nosave", "now", "force", "safe", "failover");
        List<String> words = Config.words(text.toLowerCase(Locale.ROOT));
        if (words.isEmpty() || !known.containsAll(words)) {
            throw new ConfigException("argument(s) must be one of the following: " + String.join(", ", known));
        }
        if (words.contains("save") && words.contains("nosave")) {
            throw new ConfigException("shutdown options SAVE and NOSAVE can't be used simultaneously");
        }
        return String.join(" ", words);
    }

    private static void shutDown(Session client, Args args, Reply reply) {
        if (args.count() == 2 && args.is(1, "abort")) {
            throw Errors.of("No shutdown in progress.");
        }
        Set<Lifecycle.ShutdownOption> options = EnumSet.noneOf(Lifecycle.ShutdownOption.class);
        for (int i = 1; i < args.count(); i++) {
            switch (args.keyword(i)) {
                case "save", "nosave", "now", "force" ->
                    options.add(Lifecycle.ShutdownOption.valueOf(args.keyword(i).toUpperCase(Locale.ROOT)));
                case "safe" -> {} // it guards a cluster's voting primaries, which this server never is
                default -> throw Errors.SYNTAX;
            }
        }
        if (options.contains(Lifecycle.ShutdownOption.SAVE) && options.contains(Lifecycle.ShutdownOption.NOSAVE)) {
            throw Errors.SYNTAX;
        }
        client.engine().lifecycle().shutDown(options);
        client.closeAfterReply(); // success has no reply
    }
}
