package dev.cinnabar.server.internal.engine;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.config.Config;
import dev.cinnabar.server.internal.base.config.Dialect;
import dev.cinnabar.server.internal.base.resp.Args;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A command or subcommand: its one declaration feeds the dispatcher, COMMAND, ACL, HELP and the documentation. */
public final class Command {
    /** The JIT does not fold an enum's ordinal, so the flags that every request asks about are constants here. */
    private static final int WRITE_BIT = Flag.WRITE.bit();

    private static final int QUICK_BITS = Flag.FAST.bit() | Flag.QUICK.bit();

    private final String name;
    private final CommandId id;
    private final String group;
    private final String summary;
    private final int arity;
    private final Set<Category> categories = EnumSet.noneOf(Category.class);
    private List<String> extensionCategories = List.of();
    private final List<KeySpec> keySpecs = new ArrayList<>(1);
    private final CommandStats stats = new CommandStats();
    private String usage = "";
    private List<Tip> tips = List.of();
    private int flags;
    private boolean standIn;
    private int dialectFlags;
    private Predicate<Dialect> hasDialectFlags = any -> false;
    private Dialect dialect = Dialect.REDIS;
    private @Nullable Handler handler;
    private @Nullable Function<Args, KeyAccess> accessByRequest;
    private @Nullable BiConsumer<Args, KeySpec.Visitor> keyFinder;
    private @Nullable ToIntFunction<Args> flagsByRequest;

    @Nullable
    Command parent;

    @Nullable
    ModuleInfo module;

    @Nullable
    Map<String, Command> subcommands;

    /** See {@link CommandTable#numbered}. */
    int number;

    KeySpec.@Nullable Range prefetchedKeys;
    int prefetchedMember;
    int prefetchedScore;
    boolean usesOrder;
    boolean returnsWholeValue;

    Command(String name, int arity, String group, String summary) {
        this.name = name;
        this.id = CommandId.of(name);
        this.arity = arity;
        this.group = group;
        this.summary = summary;
    }

    /** A command that is only these {@link Flag#bit}s, for asking gates about a script as a whole. */
    public static Command standIn(String name, int flagBits) {
        Command command = new Command(name, -1, "", "");
        command.flags = flagBits;
        command.standIn = true;
        return command;
    }

    public boolean isStandIn() {
        return standIn;
    }

    public CommandId id() {
        return id;
    }

    /** Lets a request decide the {@link Flag#bit}s, as a script's own flags do. */
    public Command flagsByRequest(ToIntFunction<Args> bits) {
        flagsByRequest = bits;
        return this;
    }

    public Command flags(Flag... added) {
        for (Flag flag : added) {
            flags |= flag.bit();
        }
        return this;
    }

    /** Adds a flag that the command has only in some dialects. */
    public Command flagWhen(Predicate<Dialect> condition, Flag flag) {
        assert dialectFlags == 0 : name + " already has such a flag";
        hasDialectFlags = condition;
        dialectFlags = flag.bit();
        follow(dialect);
        return this;
    }

    void follow(Dialect presented) {
        dialect = presented;
        flags = hasDialectFlags.test(presented) ? flags | dialectFlags : flags & ~dialectFlags;
    }

    /** Adds categories beyond the group's and those that follow from the flags. */
    public Command categories(Category... added) {
        Collections.addAll(categories, added);
        return this;
    }

    /** Adds a category by its name, which an extension may have made up. */
    public Command category(String categoryName) {
        Category known = Category.named(categoryName);
        if (known != null) {
            return categories(known);
        }
        extensionCategories = Stream.concat(extensionCategories.stream(), Stream.of(categoryName))
                .distinct()
                .toList();
        return this;
    }

    /** The arguments after the command's name, in the notation of {@link Usage}, for COMMAND DOCS and HELP. */
    public Command usage(String syntax) {
        usage = syntax;
        return this;
    }

    public Command tips(Tip... forClusters) {
        tips = List.of(forClusters);
        return this;
    }

    /** The first argument is a key. */
    public Command key(KeyAccess access) {
        return key(1, access);
    }

    public Command key(int index, KeyAccess access) {
        return keys(index, index, 1, access);
    }

    /** The first argument is a key, with which some requests do less than {@code most}. */
    public Command key(KeyAccess most, Function<Args, KeyAccess> byRequest) {
        accessByRequest = byRequest;
        return key(most);
    }

    public Command keys(int first, int last, int step, KeyAccess access) {
        return keys(new KeySpec.Range(first, last, step, access));
    }

    /** The argument at {@code countIndex} says how many keys follow it. */
    public Command countedKeys(int countIndex, KeyAccess access) {
        return keys(new KeySpec.Counted(countIndex, 1, access));
    }

    public Command keys(KeySpec spec) {
        if (prefetchedKeys == null && spec instanceof KeySpec.Range range && range.access() != KeyAccess.CHANNEL) {
            prefetchedKeys = range;
        } else if (prefetchedKeys == null && spec instanceof KeySpec.Counted counted) {
            int first = counted.countIndex() + 1;
            prefetchedKeys = new KeySpec.Range(first, first, 1, counted.access());
        } else if (prefetchedKeys != null
                && spec instanceof KeySpec.Range next
                && next.first() == prefetchedKeys.last() + 1) {
            prefetchedKeys = new KeySpec.Range(prefetchedKeys.first(), next.last(), next.step(), next.access());
        }
        keySpecs.add(spec);
        return this;
    }

    /** Has code find all the keys, where the specs that clients are given miss some requests. */
    public Command keysFoundBy(BiConsumer<Args, KeySpec.Visitor> finder) {
        keyFinder = finder;
        return this;
    }

    /** The reply holds all of each key's value, so all of that is worth prefetching. */
    public Command wholeValue() {
        returnsWholeValue = true;
        return this;
    }

    /** The argument at {@code index} is usually looked up in the first key's collection, so it is worth prefetching. */
    public Command member(int index) {
        prefetchedMember = index;
        return this;
    }

    /** As {@link #member}, for a command that also finds the member's place in a sorted set. */
    public Command rankedMember(int index) {
        usesOrder = true;
        return member(index);
    }

    /** As {@link #rankedMember}, where the argument before the member is usually its new score. */
    public Command scoredMember(int index) {
        prefetchedScore = index - 1;
        return rankedMember(index);
    }

    public void run(Handler action) {
        handler = action;
    }

    /** In lower case; a subcommand's is like {@code config|get}. */
    public String name() {
        return name;
    }

    public String group() {
        return group;
    }

    public String summary() {
        return summary;
    }

    /** The number of words with the name, or minus the least number. */
    public int arity() {
        return arity;
    }

    public boolean has(Flag flag) {
        return (flags & flag.bit()) != 0;
    }

    /** The {@link Flag#bit}s for one request of the right arity. They differ for a script that declares flags. */
    public int flagBits(Args args) {
        return flagsByRequest == null ? flags : flagsByRequest.applyAsInt(args);
    }

    /** The {@link Flag#bit}s. */
    public int flagBits() {
        return flags;
    }

    public Set<Category> allCategories() {
        Set<Category> all = EnumSet.of(has(Flag.FAST) ? Category.FAST : Category.SLOW);
        all.addAll(categories);
        if (has(Flag.WRITE)) {
            all.add(Category.WRITE);
        }
        if (has(Flag.READONLY) && !categories.contains(Category.SCRIPTING)) {
            all.add(Category.READ);
        }
        if (has(Flag.ADMIN)) {
            Collections.addAll(all, Category.ADMIN, Category.DANGEROUS);
        }
        if (has(Flag.PUBSUB)) {
            all.add(Category.PUBSUB);
        }
        if (has(Flag.BLOCKING)) {
            all.add(Category.BLOCKING);
        }
        return all;
    }

    /** The names of {@link #allCategories}, and of the categories of extensions. */
    public List<String> categoryNames() {
        return Stream.concat(allCategories().stream().map(Config::spell), extensionCategories.stream())
                .toList();
    }

    public List<KeySpec> keySpecs() {
        return keySpecs;
    }

    /** Visits the keys, and the shard channels, among arguments of the right arity. */
    public void findKeys(Args args, KeySpec.Visitor visitor) {
        if (accessByRequest != null) {
            visitor.key(1, accessByRequest.apply(args));
        } else if (keyFinder != null) {
            keyFinder.accept(args, visitor);
        } else {
            for (int i = 0; i < keySpecs.size(); i++) {
                keySpecs.get(i).find(args, visitor);
            }
        }
    }

    /** Whether some requests do less with their key than the spec says. */
    public boolean hasVariableAccess() {
        return accessByRequest != null;
    }

    public List<Argument> arguments() {
        return Usage.parse(usage, keySpecs.size());
    }

    public List<Tip> allTips() {
        return tips;
    }

    public @Nullable ModuleInfo module() {
        return module;
    }

    public @Nullable Command parent() {
        return parent;
    }

    public Collection<Command> subcommands() {
        return subcommands == null ? List.of() : subcommands.values();
    }

    public CommandStats stats() {
        return stats;
    }

    public boolean accepts(int argumentCount) {
        return arity >= 0 ? argumentCount == arity : argumentCount >= -arity;
    }

    boolean isQuick() {
        return (flags & QUICK_BITS) != 0;
    }

    /** As {@code has(Flag.WRITE)}. */
    public boolean isWrite() {
        return (flags & WRITE_BIT) != 0;
    }

    String syntax() {
        return (name.substring(name.indexOf('|') + 1).toUpperCase(Locale.ROOT) + " " + Usage.withoutTypes(usage))
                .strip();
    }

    Handler handler() {
        return requireNonNull(handler, name);
    }
}
