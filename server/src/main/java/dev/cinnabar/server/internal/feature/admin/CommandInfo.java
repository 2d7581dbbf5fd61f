package dev.cinnabar.server.internal.feature.admin;

import dev.cinnabar.server.internal.base.config.Dialect;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.Command;
import dev.cinnabar.server.internal.engine.Flag;
import dev.cinnabar.server.internal.engine.KeyAccess;
import dev.cinnabar.server.internal.engine.KeySpec;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;

/** Writes a command in the shape of COMMAND INFO, by which clients find its keys and route it. */
final class CommandInfo {
    private static final KeySpec.Range NO_KEYS = new KeySpec.Range(0, 0, 0, KeyAccess.INSPECTS);

    private CommandInfo() {}

    static void write(Command command, Dialect dialect, Reply reply) {
        reply.array(10);
        reply.bulk(command.name());
        reply.integer(command.arity());
        words(flags(command, dialect), reply);
        KeySpec.Range keys = fixedKeys(command);
        reply.integer(keys.first());
        reply.integer(keys.last());
        reply.integer(keys.step());
        words(command.categoryNames().stream().map(category -> "@" + category).toList(), reply);
        reply.set(command.allTips().size());
        command.allTips().forEach(tip -> reply.bulk(tip.text()));
        reply.set(command.keySpecs().size());
        command.keySpecs().forEach(spec -> keySpec(command, spec, reply));
        reply.array(command.subcommands().size());
        command.subcommands().forEach(subcommand -> write(subcommand, dialect, reply));
    }

    static void words(List<String> words, Reply reply) {
        reply.set(words.size());
        words.forEach(reply::simple);
    }

    private static List<String> flags(Command command, Dialect dialect) {
        List<String> flags = new ArrayList<>();
        for (Flag flag : EnumSet.range(Flag.WRITE, Flag.ALLOW_BUSY)) {
            if (command.has(flag)) {
                String name = flag.name().toLowerCase(Locale.ROOT);
                flags.add(flag == Flag.SKIP_COMMANDLOG ? dialect.pick("skip_slowlog", name) : name);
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
            }
        }
        return all;
    }

    private static void keySpec(Command command, KeySpec spec, Reply reply) {
        reply.map(3);
        reply.bulk("flags");
        List<String> flags = new ArrayList<>(spec.access().flags());
        if (command.hasVariableAccess()) {
            flags.add("variable_flags");
        }
        if (spec instanceof KeySpec.Keyword keyword && keyword.from() < 0) {
            flags.add("incomplete"); // a search from the end stops at a key that is named like the keyword
        }
        words(flags, reply);
        if (spec instanceof KeySpec.Range range) {
            step(reply, "begin_search", "index", "index", range.first());
            range(reply, range.last() < 0 ? range.last() : range.last() - range.first(), range.step(), 0);
        } else if (spec instanceof KeySpec.Counted counted) {
            step(reply, "begin_search", "index", "index", counted.countIndex());
            step(reply, "find_keys", "keynum", "keynumidx", 0, "firstkey", 1, "keystep", counted.step());
        } else if (spec instanceof KeySpec.Keyword keyword) {
            step(
                    reply,
                    "begin_search",
                    "keyword",
                    "keyword",
                    keyword.keyword().toUpperCase(Locale.ROOT),
                    "startfrom",
                    keyword.from());
            KeySpec.Extent extent = keyword.extent();
            range(reply, extent == KeySpec.Extent.ONE ? 0 : -1, 1, extent == KeySpec.Extent.FIRST_HALF ? 2 : 0);
        } else {
            step(reply, "begin_search", "unknown");
            step(reply, "find_keys", "unknown");
        }
    }

    private static void range(Reply reply, int lastKey, int keyStep, int limit) {
        step(reply, "find_keys", "range", "lastkey", lastKey, "keystep", keyStep, "limit", limit);
    }

    /** {@code spec} has names and their values in turn. */
    private static void step(Reply reply, String name, String type, Object... spec) {
        reply.bulk(name);
        reply.map(2);
        List.of("type", type, "spec").forEach(reply::bulk);
        reply.map(spec.length / 2);
        for (Object item : spec) {
            if (item instanceof Integer number) {
                reply.integer(number);
            } else {
                reply.bulk(item.toString());
            }
        }
    }
}
