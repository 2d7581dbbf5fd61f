package dev.cinnabar.server.internal.feature.admin;

import static dev.cinnabar.server.internal.engine.Flag.LOADING;
import static dev.cinnabar.server.internal.engine.Flag.STALE;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Glob;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.Category;
import dev.cinnabar.server.internal.engine.Command;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Flag;
import dev.cinnabar.server.internal.engine.KeyAccess;
import dev.cinnabar.server.internal.engine.KeySpec;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.engine.Tip;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** COMMAND: the command table, as clients read it. */
public final class CommandCommands implements CommandFamily {
    private final CommandTable commands;

    public CommandCommands(CommandTable commands) {
        this.commands = commands;
    }

    @Override
    public void define(CommandTable table) {
        table.group("server", Category.CONNECTION);
        add("command", -1, "Describes all commands")
                .tips(Tip.NONDETERMINISTIC_ORDER)
                .run(this::info);
        add("command|info", -2, "Describes the arity, flags and keys of some commands, or all")
                .usage("[<command> ...]")
                .tips(Tip.NONDETERMINISTIC_ORDER)
                .run(this::info);
        add("command|docs", -2, "Returns the summaries and arguments of some commands, or all")
                .usage("[<command> ...]")
                .tips(Tip.NONDETERMINISTIC_ORDER)
                .run((client, args, reply) -> CommandDocs.write(
                        named(args).stream().filter(Objects::nonNull).toList(), reply));
        add("command|count", 2, "Counts the commands")
                .run((client, args, reply) -> reply.integer(commands.all().size()));
        add("command|list", -2, "Returns the names of commands")
                .usage("[FILTERBY (MODULE <name> | ACLCAT <category> | PATTERN <pattern:pattern>)]")
                .tips(Tip.NONDETERMINISTIC_ORDER)
                .run(this::list);
        add("command|getkeys", -3, "Returns the keys in a request")
                .usage("<command> [<argument> ...]")
                .run((client, args, reply) -> keys(args, reply, false));
        add("command|getkeysandflags", -3, "Returns the keys in a request, and what it does with each")
                .usage("<command> [<argument> ...]")
                .run((client, args, reply) -> keys(args, reply, true));
    }

    private Command add(String name, int arity, String summary) {
        return commands.add(name, arity, summary).flags(LOADING, STALE);
    }

    private List<@Nullable Command> named(Args args) {
        List<@Nullable Command> named = new ArrayList<>();
        if (args.count() <= 2) {
            named.addAll(commands.all());
        }
        for (int i = 2; i < args.count(); i++) {
            named.add(commands.byName(args.text(i)));
        }
        return named;
    }

    private void info(Session client, Args args, Reply reply) {
        List<@Nullable Command> named = named(args);
        reply.array(named.size());
        for (Command command : named) {
            if (command == null) {
                reply.nil();
            } else {
                CommandInfo.write(command, client.engine().dialect(), reply);
            }
        }
    }

    private void list(Session client, Args args, Reply reply) {
        reply.bulks(commands.all().stream()
                .flatMap(command -> Stream.concat(Stream.of(command), command.subcommands().stream()))
                .filter(args.count() == 2 ? command -> true : filter(args))
                .map(Command::name)
                .toList());
    }

    private static Predicate<Command> filter(Args args) {
        if (args.count() != 5 || !args.is(2, "filterby")) {
            throw Errors.SYNTAX;
        }
        String value = args.keyword(4);
        return switch (args.keyword(3)) {
            case "module" ->
                command -> command.module() != null && command.module().name().equals(args.text(4));
            case "aclcat" -> command -> command.categoryNames().contains(value);
            case "pattern" -> command -> Glob.matchesName(value, command.name());
            default -> throw Errors.SYNTAX;
        };
    }

    private static boolean hasBadKeyCount(Command command, Args request) {
        return command.keySpecs().stream()
                .anyMatch(spec -> spec instanceof KeySpec.Counted counted && counted.countIn(request) == 0);
    }

    private void keys(Args args, Reply reply, boolean withFlags) {
        Args request =
                Args.of(IntStream.range(2, args.count()).mapToObj(args::at).toList());
        Command command = commands.find(request);
        if (command == null) {
            throw Errors.of("Invalid command specified");
        }
        if (command.keySpecs().stream().allMatch(spec -> spec.access() == KeyAccess.CHANNEL)) {
            throw Errors.of("The command has no key arguments");
        }
        if (!command.accepts(request.count())) {
            throw Errors.of("Invalid number of arguments specified for command");
        }
        record Found(Bytes key, KeyAccess access) {}
        List<Found> keys = new ArrayList<>();
        command.findKeys(request, (index, access) -> keys.add(new Found(request.at(index), access)));
        if ((keys.isEmpty() || hasBadKeyCount(command, request)) && !command.has(Flag.NO_MANDATORY_KEYS)) {
            throw Errors.of("Invalid arguments specified for command");
        }
        reply.array(keys.size());
        for (Found found : keys) {
            if (withFlags) {
                reply.array(2);
                reply.bulk(found.key);
                CommandInfo.words(found.access.flags(), reply);
            } else {
                reply.bulk(found.key);
            }
        }
    }
}
