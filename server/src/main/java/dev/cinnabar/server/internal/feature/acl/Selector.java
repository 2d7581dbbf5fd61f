package dev.cinnabar.server.internal.feature.acl;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Glob;
import dev.cinnabar.server.internal.base.bytes.Numbers;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.Command;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Flag;
import dev.cinnabar.server.internal.engine.KeyAccess;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One set of rights: to commands, keys, channels and databases. */
final class Selector {

    private final Engine engine;
    private final CommandRules commands;
    private final KeyPatterns keys;
    private final List<Bytes> channels = new ArrayList<>();
    private final IdentityHashMap<Command, CommandChecks> needsByCommand = new IdentityHashMap<>();
    private boolean allChannels;
    /** Sorted; null for all. */
    private int @Nullable [] databases;

    Selector(Engine engine, boolean allChannels) {
        this(engine, new CommandRules(engine.commands()), new KeyPatterns());
        this.allChannels = allChannels;
    }

    private Selector(Engine engine, CommandRules commands, KeyPatterns keys) {
        this.engine = engine;
        this.commands = commands;
        this.keys = keys;
    }

    Selector copy() {
        Selector copy = new Selector(engine, commands.copy(), keys.copy());
        copy.channels.addAll(channels);
        copy.allChannels = allChannels;
        copy.databases = databases;
        return copy;
    }

    void permitAll() {
        commands.reset(true);
        keys.reset(true);
        resetChannels(true);
    }

    boolean permitsAll() {
        return commands.permitsAll() && keys.permitsAll() && allChannels && databases == null;
    }

    boolean allows(Bytes key, KeyAccess access) {
        return keys.allows(key, access);
    }

    boolean readsAnyKey() {
        return keys.readsAnyKey();
    }

    /** Applies a rule. A selector is changed only before it is first asked to judge. */
    void apply(String rule) {
        String word = rule.toLowerCase(Locale.ROOT);
        switch (word) {
            case "allkeys", "~*" -> keys.reset(true);
            case "resetkeys" -> keys.reset(false);
            case "allchannels", "&*" -> resetChannels(true);
            case "resetchannels" -> resetChannels(false);
            case "alldbs" -> databases = null;
            case "resetdbs" -> databases = new int[0];
            case "allcommands", "+@all" -> commands.reset(true);
            case "nocommands", "-@all" -> commands.reset(false);
            default -> {
                switch (Rules.hasSpace(rule) ? ' ' : rule.charAt(0)) {
                    case '~', '%' -> keys.add(rule);
                    case '&' -> addChannel(Rules.bytes(rule.substring(1)));
                    case '+', '-' -> commands.add(rule);
                    default -> databases = parseDatabases(word);
                }
            }
        }
    }

    private void resetChannels(boolean all) {
        channels.clear();
        allChannels = all;
    }

    private void addChannel(Bytes pattern) {
        if (allChannels) {
            throw KeyPatterns.afterAll("channels", "channels");
        }
        if (!channels.contains(pattern)) {
            channels.add(pattern);
        }
    }

    private static int[] parseDatabases(String rule) {
        if (!rule.startsWith("db=")) {
            throw Rules.Fault.syntax();
        }
        return Arrays.stream(rule.substring("db=".length()).split(",", -1))
                .mapToInt(Selector::parseDatabase)
                .distinct()
                .sorted()
                .toArray();
    }

    private static int parseDatabase(String number) {
        if (!number.matches("[-+]?\\d+")) {
            throw Rules.Fault.syntax();
        }
        double index = Double.parseDouble(number);
        if (index < 0 || index > Integer.MAX_VALUE) {
            throw new Rules.Fault("The provided database ID is out of range");
        }
        return (int) index;
    }

    /** Null if the request is permitted. */
    @Nullable
    Denial judge(Command command, Args args, int database) {
        CommandChecks checks = needsByCommand.get(command);
        if (checks == null) {
            checks = CommandChecks.of(command, commands);
            needsByCommand.put(command, checks);
        }
        Denial denial = databases == null ? null : judgeDatabases(command, checks, args, database);
        if (denial != null) {
            return denial;
        }
        if (!checks.permitsCommand(args)) {
            return Denial.COMMAND;
        }
        int key = checks.hasKeys() ? keys.firstDenied(command, args) : 0;
        if (key > 0) {
            return new Denial(Denial.Reason.KEY, key);
        }
        for (int i = 1; !allChannels && i <= checks.lastChannel() && i < args.count(); i++) {
            if (!permitsChannel(args.at(i), checks.channelsArePatterns())) {
                return new Denial(Denial.Reason.CHANNEL, i);
            }
        }
        return null;
    }

    private @Nullable Denial judgeDatabases(Command command, CommandChecks checks, Args args, int current) {
        int count = engine.keyspace().databaseCount();
        for (int at : CommandChecks.databaseArguments(command, args)) {
            Bytes text = args.at(at);
            long index = Numbers.parseOrSmallest(text.array(), text.offset(), text.length());
            // A database that does not exist is not denied here; the command reports it.
            if (index >= 0 && index < count && !permitsDatabase((int) index)) {
                return new Denial(Denial.Reason.DATABASE, at);
            }
        }
        boolean permitted = command.has(Flag.ALL_DBS)
                ? IntStream.range(0, count).allMatch(this::permitsDatabase)
                : !checks.usesDatabase() || permitsDatabase(current);
        return permitted ? null : Denial.DATABASE;
    }

    private boolean permitsDatabase(int index) {
        return databases == null || Arrays.binarySearch(databases, index) >= 0;
    }

    /** A pattern is permitted only by the very same pattern. */
    boolean permitsChannel(Bytes channel, boolean isPattern) {
        for (Bytes pattern : channels) {
            if (isPattern ? pattern.equals(channel) : Glob.matches(pattern, channel)) {
                return true;
            }
        }
        return allChannels;
    }

    List<String> rules() {
        List<String> rules = new ArrayList<>(keys.rules());
        if (!allChannels) {
            rules.add("resetchannels");
        }
        rules.addAll(channelRules());
        if (databases != null) {
            rules.add(databases.length == 0 ? "resetdbs" : databaseRule());
        }
        rules.addAll(commands.rules());
        return rules;
    }

    int describedFields() {
        return describesDatabases() ? 4 : 3;
    }

    private boolean describesDatabases() {
        return databases != null || engine.dialect().alwaysShowsUsersDatabases();
    }

    /** Writes {@link #describedFields} names and values. */
    void describe(Reply reply) {
        field(reply, "commands", commands.rules());
        field(reply, "keys", keys.rules());
        field(reply, "channels", channelRules());
        if (describesDatabases()) {
            field(reply, "databases", List.of(databaseRule()));
        }
    }

    private static void field(Reply reply, String name, List<String> rules) {
        reply.bulk(name);
        reply.bulk(Rules.bytes(String.join(" ", rules)));
    }

    private List<String> channelRules() {
        return allChannels
                ? List.of("&*")
                : channels.stream().map(pattern -> "&" + Rules.of(pattern)).toList();
    }

    private String databaseRule() {
        if (databases == null) {
            return "alldbs";
        }
        String list = Arrays.stream(databases).mapToObj(Integer::toString).collect(Collectors.joining(","));
        return list.isEmpty() ? "" : "db=" + list;
    }
}
