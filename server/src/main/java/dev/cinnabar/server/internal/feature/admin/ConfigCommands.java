package dev.cinnabar.server.internal.feature.admin;

import static dev.cinnabar.server.internal.engine.Flag.ADMIN;
import static dev.cinnabar.server.internal.engine.Flag.LOADING;
import static dev.cinnabar.server.internal.engine.Flag.NOSCRIPT;
import static dev.cinnabar.server.internal.engine.Flag.STALE;
import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.bytes.Glob;
import dev.cinnabar.server.internal.base.config.Config;
import dev.cinnabar.server.internal.base.config.ConfigException;
import dev.cinnabar.server.internal.base.config.ConfigRewriter;
import dev.cinnabar.server.internal.base.config.Setting;
import dev.cinnabar.server.internal.base.config.SettingText;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.engine.Tip;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** CONFIG. */
public final class ConfigCommands implements CommandFamily {
    /** Who may use what is off by default. */
    public enum Permission {
        NO,
        YES,
        LOCAL;

        public boolean allows(Session client) {
            return this == YES || (this == LOCAL && client.link().isLocal());
        }
    }

    private final Config config;
    private final Setting<Permission> protectedSettings;

    public ConfigCommands(Engine engine) {
        config = engine.config();
        protectedSettings =
                config.choice("enable-protected-configs", Permission.NO).with(Setting.Trait.IMMUTABLE);
    }

    @Override
    public void define(CommandTable table) {
        table.group("server");
        table.add("config|get", -3, "Returns the settings that match patterns")
                .usage("<pattern> ...")
                .flags(ADMIN, NOSCRIPT, LOADING, STALE)
                .run(this::get);
        table.add("config|set", -4, "Changes settings, all or none")
                .usage("(<name> <value>) ...")
                .tips(Tip.TO_ALL_NODES, Tip.ALL_SUCCEED)
                .flags(ADMIN, NOSCRIPT, LOADING, STALE)
                .run(this::set);
        table.add("config|rewrite", 2, "Writes the current settings into the configuration file")
                .tips(Tip.TO_ALL_NODES, Tip.ALL_SUCCEED)
                .flags(ADMIN, NOSCRIPT, LOADING, STALE)
                .run(this::rewrite);
        table.add("config|resetstat", 2, "Resets the counts that INFO shows")
                .tips(Tip.TO_ALL_NODES, Tip.ALL_SUCCEED)
                .flags(ADMIN, NOSCRIPT, LOADING, STALE)
                .run((client, args, reply) -> {
                    client.engine().stats().reset();
                    client.keyspace().stats().reset();
                    table.defined().forEach(command -> command.stats().reset());
                    reply.ok();
                });
    }

    private void rewrite(Session client, Args args, Reply reply) {
        Path file = config.file();
        if (file == null) {
            throw Errors.of("The server is running without a config file");
        }
        try {
            ConfigRewriter.rewrite(config, file);
        } catch (IOException e) {
            throw Errors.of("Rewriting config file: " + e);
        }
        reply.ok();
    }

    private void get(Session client, Args args, Reply reply) {
        Map<String, String> found = new TreeMap<>();
        for (int i = 2; i < args.count(); i++) {
            String pattern = args.text(i);
            Setting<?> named = config.find(pattern);
            if (named != null) {
                found.put(args.keyword(i), named.text());
                continue;
            }
            config.all().forEach((name, setting) -> {
                if (!setting.has(Setting.Trait.HIDDEN) && Glob.matchesName(pattern, name)) {
                    found.put(name, setting.text());
                }
            });
        }
        reply.map(found.size());
        found.forEach((name, value) -> {
            reply.bulk(name);
            reply.bulk(SettingText.bytes(value));
        });
    }

    private void set(Session client, Args args, Reply reply) {
        if (args.count() % 2 != 0) {
            throw Errors.SYNTAX;
        }
        Map<String, String> changes = new LinkedHashMap<>();
        Set<Setting<?>> named = new HashSet<>();
        try {
            for (int i = 2; i < args.count(); i += 2) {
                String name = args.text(i);
                if (!named.add(changeable(client, name))) {
                    throw Config.refusal(name, "duplicate parameter");
                }
                changes.put(name, SettingText.of(args.at(i + 1)));
            }
            config.change(changes);
        } catch (ConfigException e) {
            throw Errors.of(requireNonNull(e.getMessage()));
        }
        reply.ok();
    }

    private Setting<?> changeable(Session client, String name) {
        Setting<?> setting = config.find(name);
        if (setting == null) {
            throw Errors.of("Unknown option or number of arguments for CONFIG SET - '" + name + "'");
        }
        if (setting.has(Setting.Trait.IMMUTABLE)) {
            throw Config.refusal(name, "can't set immutable config");
        }
        if (setting.has(Setting.Trait.PROTECTED) && !protectedSettings.get().allows(client)) {
            throw Config.refusal(name, "can't set protected config");
        }
        return setting;
    }
}
