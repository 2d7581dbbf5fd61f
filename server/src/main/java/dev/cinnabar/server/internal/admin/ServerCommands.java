package dev.cinnabar.server.internal.admin;

import static dev.cinnabar.server.internal.engine.Flag.ADMIN;
import static dev.cinnabar.server.internal.engine.Flag.ALLOW_BUSY;
import static dev.cinnabar.server.internal.engine.Flag.FAST;
import static dev.cinnabar.server.internal.engine.Flag.LOADING;
import static dev.cinnabar.server.internal.engine.Flag.NOSCRIPT;
import static dev.cinnabar.server.internal.engine.Flag.NO_MULTI;
import static dev.cinnabar.server.internal.engine.Flag.READONLY;
import static dev.cinnabar.server.internal.engine.Flag.STALE;

import dev.cinnabar.server.internal.bytes.Bytes;
import dev.cinnabar.server.internal.config.Config;
import dev.cinnabar.server.internal.config.ConfigException;
import dev.cinnabar.server.internal.config.Setting;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Info;
import dev.cinnabar.server.internal.engine.Lifecycle;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.error.Errors;
import dev.cinnabar.server.internal.resp.Args;
import dev.cinnabar.server.internal.resp.Reply;
import java.time.Instant;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;

/** TIME, SHUTDOWN, LOLWUT and MODULE. */
public final class ServerCommands implements CommandFamily {
    private static final int CRYSTAL_RADIUS = 4;

    @Override
    public void define(CommandTable table) {
        table.group("server");
        table.add("time", 1, "Returns the server's time")
                .flags(LOADING, STALE, FAST)
                .run((client, args, reply) -> {
                    Instant now = client.engine().clock().instant();
                    reply.array(2);
                    reply.bulk(Bytes.of(now.getEpochSecond()));
                    reply.bulk(Bytes.of(now.getNano() / 1000));
                });
        table.add("shutdown", -1, "Stops the server")
                .flags(ADMIN, NOSCRIPT, LOADING, STALE, NO_MULTI, ALLOW_BUSY)
                .run(ServerCommands::shutDown);
        table.add("lolwut", -1, "Draws a crystal, and names the version")
                .flags(READONLY, FAST)
                .run(ServerCommands::draw);
        table.add("module|list", 2, "Lists the loaded modules, of which there are none")
                .flags(ADMIN, NOSCRIPT)
                .run((client, args, reply) -> reply.array(0));
    }

    /** The options of the shutdown that a signal starts. It is always forced, since the JVM ends either way. */
    public static Supplier<Set<Lifecycle.ShutdownOption>> optionsOnSignal(Config config) {
        Setting<String> setting = config.declare(
                        "shutdown-on-sigterm", "default", ServerCommands::checkSignalOptions, Function.identity())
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

    private static void draw(Session client, Args args, Reply reply) {
        if (args.count() >= 3 && args.is(1, "version")) {
            args.longAt(2); // every version draws the same
        }
        Map<String, String> server = client.engine().info().fields(Info.Section.SERVER);
        StringBuilder picture = new StringBuilder();
        for (int row = -CRYSTAL_RADIUS; row <= CRYSTAL_RADIUS; row++) {
            int width = CRYSTAL_RADIUS + 1 - Math.abs(row);
            picture.append(" ".repeat(2 * Math.abs(row)));
            picture.append((row < 0 ? "//" : row == 0 ? "<<" : "\\\\").repeat(width));
            picture.append((row < 0 ? "\\\\" : row == 0 ? ">>" : "//").repeat(width))
                    .append('\n');
        }
        reply.text(picture + "Cinnabar ver. " + server.get("cinnabar_version") + ", following Valkey ver. "
                + Engine.VALKEY_VERSION + "\n");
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
