package dev.cinnabar.server.internal.engine;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.config.Config;
import dev.cinnabar.server.internal.base.config.ConfigException;
import dev.cinnabar.server.internal.base.config.Dialect;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * All commands, by name. Linking some four hundred handlers would dominate a cold start, so families are defined one
 * after another, and only until the command asked for has turned up.
 */
public final class CommandTable {
    private static final int FIRST_SLOTS = 1024;

    private final Config config;
    private final Queue<CommandFamily> undefined = new ArrayDeque<>();
    private final Map<String, Command> commands = new LinkedHashMap<>();
    private final Map<String, String> renamed = new HashMap<>();
    private @Nullable Slot[] slots = new Slot[FIRST_SLOTS];
    private @Nullable Command[] byNumber = {null};
    private final List<ModuleInfo> modules = new ArrayList<>();
    private @Nullable ModuleInfo module;
    private String group = "";
    private Category[] groupCategories = {};

    /**
     * A place in the lookup table. {@code code} packs the first eight letters, which identifies a short name on its
     * own.
     */
    private record Slot(long code, int length, String name, Command command) {}

    public CommandTable(Config config) {
        this.config = config;
        config.directive("rename-command", words -> {
            if (words.size() != 2 || byName(words.get(0)) == null) {
                throw new ConfigException("needs an existing command and its new name, which may be empty");
            }
            renamed.put(words.get(0).toLowerCase(Locale.ROOT), words.get(1).toLowerCase(Locale.ROOT));
            reindex(slots.length);
        });
    }

    public void include(CommandFamily family) {
        undefined.add(family);
    }

    /** Includes the commands of a module. The module is listed at once, before they are defined. */
    public void include(ModuleInfo owner, CommandFamily family) {
        modules.add(owner);
        include(table -> {
            module = owner;
            family.define(table);
            module = null;
        });
    }

    public List<ModuleInfo> modules() {
        return modules;
    }

    /** Sets the documentation group and the ACL categories of the commands added next. */
    public void group(String name, Category... categories) {
        group = name;
        groupCategories = categories;
    }

    /** Declares a command, or as {@code config|get} a subcommand, whose container and HELP then come by themselves. */
    public Command add(String name, int arity, String summary) {
        Command command = newCommand(name, arity, summary).categories(groupCategories);
        int bar = name.indexOf('|');
        Map<String, Command> siblings = commands;
        if (bar >= 0) {
            command.parent = container(name.substring(0, bar));
            siblings = requireNonNull(command.parent.subcommands);
        }
        if (siblings.put(name.substring(bar + 1), command) != null) {
            throw new IllegalStateException(name + " is declared twice");
        }
        if (bar < 0) {
            index(command);
        }
        return command;
    }

    /** Whether a module may {@link #add} this name: no command so far has it, and its container, if any, is the module's own. */
    public boolean isFree(String name, ModuleInfo owner) {
        int bar = name.indexOf('|');
        Command existing = commands.get(bar < 0 ? name : name.substring(0, bar));
        if (bar < 0 || existing == null) {
            return existing == null;
        }
        String subcommand = name.substring(bar + 1);
        return owner.equals(existing.module)
                && (existing.subcommands == null
                        ? !subcommand.equals("help")
                        : !existing.subcommands.containsKey(subcommand));
    }

    /** The names of all ACL categories. */
    public Set<String> categoryNames() {
        Set<String> names = new LinkedHashSet<>();
        Arrays.stream(Category.values()).map(Config::spell).forEach(names::add);
        defineAll();
        defined().forEach(command -> names.addAll(command.categoryNames()));
        return names;
    }

    /** Whether an ACL category has this name, which is in lower case. */
    public boolean hasCategory(String name) {
        return Category.named(name) != null || categoryNames().contains(name);
    }

    /** The command or subcommand that a request names; null if there is none. */
    public @Nullable Command find(Args args) {
        Command command = find(args.at(0));
        return command == null || command.subcommands == null || args.count() == 1
                ? command
                : subcommand(command, args.keyword(1));
    }

    /** The top-level command that clients call by this name. */
    public @Nullable Command find(Bytes name) {
        long code = code(name);
        do {
            Slot slot;
            for (int at = home(code); (slot = slots[at]) != null; at = (at + 1) & (slots.length - 1)) {
                if (slot.code == code
                        && slot.length == name.length()
                        && (slot.length <= Long.BYTES || name.is(slot.name))) {
                    return slot.command;
                }
            }
        } while (defineNext());
        return null;
    }

    /**
     * The command that has this {@link #number}. What changes with each request holds a number, because storing a
     * reference in an old object costs the garbage collector a memory fence.
     */
    @Nullable
    Command numbered(int number) {
        return byNumber[number];
    }

    static int number(@Nullable Command command) {
        return command == null ? 0 : command.number;
    }

    /** Finds a command by its declared name, such as {@code config|get}, in any letter case. */
    public @Nullable Command byName(String name) {
        String[] parts = name.toLowerCase(Locale.ROOT).split("\\|", -1);
        defineAll();
        Command command = commands.get(parts[0]);
        return command == null || parts.length > 2 ? null : parts.length == 1 ? command : subcommand(command, parts[1]);
    }

    /** The top-level commands. */
    public Collection<Command> all() {
        defineAll();
        return commands.values();
    }

    /** The commands and subcommands defined so far, which include all that have ever run. */
    public List<Command> defined() {
        List<Command> found = new ArrayList<>();
        for (Command command : commands.values()) {
            found.add(command);
            found.addAll(command.subcommands());
        }
        return found;
    }

    /** The error for a request for which {@link #find(Args)} gave null. */
    public CommandException unknown(Args args) {
        if (find(args.at(0)) != null) {
            return Errors.unsupported("unknown subcommand '" + clip(args.at(1), 128) + "'. Try "
                    + args.text(0).toUpperCase(Locale.ROOT) + " HELP.");
        }
        CommandException error = unknownCommand(args, config.dialect());
        String advice = MissingModules.adviceOnCommand(clip(args.at(0), 128), modules);
        return advice.isEmpty() ? error : new CommandException(error.reply().strip() + " " + advice);
    }

    /** The error for a request whose first word names no command. */
    public static CommandException unknownCommand(Args args, Dialect dialect) {
        StringBuilder beginning = new StringBuilder();
        for (int i = 1; i < args.count() && beginning.length() < 128; i++) {
            String argument = clip(args.at(i), 128 - beginning.length());
            beginning.append('\'').append(argument).append("' ");
        }
        String rest = ", with args beginning with: " + beginning;
        return Errors.unsupported("unknown command '" + clip(args.at(0), 128) + "'"
                + (args.count() == 1 ? dialect.pick("", rest) : rest));
    }

    /** The error for a subcommand whose arguments make no sense. */
    public static CommandException badSubcommand(Args args) {
        return Errors.unsupported("unknown subcommand or wrong number of arguments for '" + clip(args.at(1), 128)
                + "'. Try " + args.text(0).toUpperCase(Locale.ROOT) + " HELP.");
    }

    private static String clip(Bytes text, int length) {
        return text.slice(0, Math.min(length, text.length())).toString();
    }

    private @Nullable Command subcommand(Command container, String name) {
        Map<String, Command> subcommands = container.subcommands;
        while (subcommands != null && !subcommands.containsKey(name)) {
            if (!defineNext()) {
                return null;
            }
        }
        return subcommands == null ? null : subcommands.get(name);
    }

    private Command newCommand(String name, int arity, String summary) {
        Command command = new Command(name, arity, group, summary);
        command.module = module;
        command.follow(config.dialect());
        command.number = byNumber.length;
        byNumber = Arrays.copyOf(byNumber, byNumber.length + 1);
        byNumber[command.number] = command;
        return command;
    }

    private Command container(String name) {
        Command existing = commands.get(name);
        if (existing != null && existing.subcommands != null) {
            return existing;
        }
        Command container = existing != null ? existing : newCommand(name, -2, "A container of subcommands");
        commands.put(name, container);
        if (existing == null) {
            index(container);
        }
        container.subcommands = new TreeMap<>();
        add(name + "|help", 2, "Prints this help")
                .flags(Flag.LOADING, Flag.STALE)
                .run((client, args, reply) -> help(container, reply));
        return container;
    }

    private void help(Command container, Reply reply) {
        defineAll();
        reply.array(1 + 2L * container.subcommands().size());
        reply.simple(container.name().toUpperCase(Locale.ROOT)
                + " <subcommand> [<arg> [value] [opt] ...]. Subcommands are:");
        for (Command subcommand : container.subcommands()) {
            reply.simple(subcommand.syntax());
            reply.simple("    " + subcommand.summary() + ".");
        }
    }

    private void defineAll() {
        while (!undefined.isEmpty()) {
            defineNext();
        }
    }

    private boolean defineNext() {
        CommandFamily family = undefined.poll();
        if (family != null) {
            family.define(this);
        }
        return family != null;
    }

    private void reindex(int slotCount) {
        slots = new Slot[slotCount];
        commands.values().forEach(this::place);
    }

    /** Indexes a command that has just joined {@link #commands}. Half the slots stay empty, which ends a search. */
    private void index(Command command) {
        if (commands.size() > slots.length / 2) {
            reindex(slots.length * 2);
        } else {
            place(command);
        }
    }

    private void place(Command command) {
        String name = renamed.getOrDefault(command.name(), command.name());
        if (!name.isEmpty()) {
            long code = code(Bytes.of(name));
            int at = home(code);
            while (slots[at] != null) {
                at = (at + 1) % slots.length;
            }
            slots[at] = new Slot(code, name.length(), name, command);
        }
    }

    /** The first eight bytes in lower case, all converted at once. */
    private static long code(Bytes name) {
        long bytes = name.prefix();
        long ascii = bytes & 0x7F7F7F7F7F7F7F7FL;
        long fromA = ascii + 0x3F3F3F3F3F3F3F3FL;
        long pastZ = ascii + 0x2525252525252525L;
        return bytes | ((fromA & ~pastZ & ~bytes & 0x8080808080808080L) >>> 2);
    }

    private int home(long code) {
        return (int) ((code * 0x9E3779B97F4A7C15L) >>> Long.numberOfLeadingZeros(slots.length - 1));
    }
}
