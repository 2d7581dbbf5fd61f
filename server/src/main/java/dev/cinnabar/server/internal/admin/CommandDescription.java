package dev.cinnabar.server.internal.admin;

import dev.cinnabar.server.internal.config.Config;
import dev.cinnabar.server.internal.engine.Command;
import dev.cinnabar.server.internal.engine.Flag;
import dev.cinnabar.server.internal.engine.KeyAccess;
import dev.cinnabar.server.internal.engine.KeySpec;
import dev.cinnabar.server.internal.resp.Reply;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;

/** Writes a command in the shapes of COMMAND INFO and COMMAND DOCS. */
final class CommandDescription {
    private static final KeySpec.Range NO_KEYS = new KeySpec.Range(0, 0, 0, KeyAccess.INSPECTS);

    private CommandDescription() {}

    static void info(Command command, Reply reply) {
        reply.array(10);
        reply.bulk(command.name());
        reply.integer(command.arity());
        words(flags(command), reply);
        KeySpec.Range keys = fixedKeys(command);
        reply.integer(keys.first());
        reply.integer(keys.last());
        reply.integer(keys.step());
        words(
                command.allCategories().stream()
                        .map(category -> "@" + Config.spell(category))
                        .toList(),
                reply);
        reply.set(0); // the tips, which guide a cluster's clients
        reply.set(command.keySpecs().size());
        command.keySpecs().forEach(spec -> keySpec(spec, reply));
        reply.array(command.subcommands().size());
        command.subcommands().forEach(subcommand -> info(subcommand, reply));
    }

    static void docs(Collection<Command> commands, Reply reply) {
        reply.map(commands.size());
        for (Command command : commands) {
            reply.bulk(command.name());
            reply.map(command.subcommands().isEmpty() ? 2 : 3);
            List.of("summary", command.summary() + ".", "group", command.group())
                    .forEach(reply::bulk);
            if (!command.subcommands().isEmpty()) {
                reply.bulk("subcommands");
                docs(command.subcommands(), reply);
            }
        }
    }

    static void words(List<String> words, Reply reply) {
        reply.set(words.size());
        words.forEach(reply::simple);
    }

    private static List<String> flags(Command command) {
        List<String> flags = new ArrayList<>();
        for (Flag flag : EnumSet.range(Flag.WRITE, Flag.ALLOW_BUSY)) {
            if (command.has(flag)) {
                flags.add(flag.name().toLowerCase(Locale.ROOT));
            }
        }
        if (!command.keySpecs().stream().allMatch(KeySpec.Range.class::isInstance)) {
            flags.add("movablekeys");
        }
        return flags;
    }

    /** The keys at fixed positions, as the one range that older clients understand. */
    private static KeySpec.Range fixedKeys(Command command) {
        KeySpec.Range all = NO_KEYS;
        for (KeySpec spec : command.keySpecs()) {
            if (spec instanceof KeySpec.Range range) {
                all = all.first() == 0 ? range : new KeySpec.Range(all.first(), range.last(), 1, all.access());
            } else if (spec instanceof KeySpec.Searched searched && searched.usualIndex() > 0) {
                all = new KeySpec.Range(searched.usualIndex(), searched.usualIndex(), 1, searched.access());
            }
        }
        return all;
    }

    private static void keySpec(KeySpec spec, Reply reply) {
        reply.map(3);
        reply.bulk("flags");
        words(spec.access().flags(), reply);
        if (spec instanceof KeySpec.Range range) {
            int last = range.last() < 0 ? range.last() : range.last() - range.first();
            step("begin_search", "index", List.of("index"), List.of(range.first()), reply);
            step("find_keys", "range", List.of("lastkey", "keystep", "limit"), List.of(last, range.step(), 0), reply);
        } else if (spec instanceof KeySpec.Counted counted) {
            step("begin_search", "index", List.of("index"), List.of(counted.countIndex()), reply);
            step(
                    "find_keys",
                    "keynum",
                    List.of("keynumidx", "firstkey", "keystep"),
                    List.of(0, 1, counted.step()),
                    reply);
        } else {
            step("begin_search", "unknown", List.of(), List.of(), reply);
            step("find_keys", "unknown", List.of(), List.of(), reply);
        }
    }

    private static void step(String name, String type, List<String> fields, List<Integer> values, Reply reply) {
        reply.bulk(name);
        reply.map(2);
        List.of("type", type, "spec").forEach(reply::bulk);
        reply.map(fields.size());
        for (int i = 0; i < fields.size(); i++) {
            reply.bulk(fields.get(i));
            reply.integer(values.get(i));
        }
    }
}
