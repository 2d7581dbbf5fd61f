package dev.cinnabar.server.internal.feature.extension;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.extension.CommandHandler;
import dev.cinnabar.server.extension.CommandSpec;
import dev.cinnabar.server.internal.engine.Command;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.KeyAccess;
import dev.cinnabar.server.internal.engine.KeySpec;
import dev.cinnabar.server.internal.engine.ModuleInfo;
import dev.cinnabar.server.internal.engine.Usage;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** An extension's command, which joins the table only when its whole description has proved sound. */
final class Declaration implements CommandSpec {
    private final String name;
    private final int arity;
    private final String summary;
    private final Set<Flag> flags = EnumSet.noneOf(Flag.class);
    private final List<String> categories = new ArrayList<>();
    private final List<KeySpec> keys = new ArrayList<>();
    private String usage = "";
    private @Nullable CommandHandler handler;

    Declaration(String name, int arity, String summary) {
        this.name = name;
        this.arity = arity;
        this.summary = summary;
    }

    @Override
    public CommandSpec usage(String syntax) {
        usage = syntax;
        return this;
    }

    @Override
    public CommandSpec flags(Flag... added) {
        Collections.addAll(flags, added);
        return this;
    }

    @Override
    public CommandSpec categories(String... names) {
        for (String category : names) {
            Installation.requireWord(category, "-_");
            categories.add(category.toLowerCase(Locale.ROOT));
        }
        return this;
    }

    @Override
    public CommandSpec keys(int first, int last, int step, Access access) {
        require(first > 0 && step > 0 && (last < 0 || last >= first), "has an impossible range of keys");
        keys.add(new KeySpec.Range(first, last, step, KeyAccess.valueOf(access.name())));
        return this;
    }

    @Override
    public CommandSpec countedKeys(int countIndex, Access access) {
        require(countIndex > 0 && countIndex < Math.abs(arity), "may lack the argument that counts its keys");
        keys.add(new KeySpec.Counted(countIndex, 1, KeyAccess.valueOf(access.name())));
        return this;
    }

    @Override
    public void run(CommandHandler action) {
        handler = action;
    }

    void addTo(CommandTable table, ModuleInfo module, Types types) {
        String[] words = name.split("\\|", 2);
        for (String word : words) {
            Installation.requireWord(word, "-_.");
        }
        require(handler != null, "has no handler");
        require(Math.abs(arity) >= words.length, "has an arity that leaves out its name");
        require(!flags.containsAll(Set.of(Flag.WRITE, Flag.READONLY)), "is both WRITE and READONLY");
        require(table.isFree(name, module), "exists already");
        Usage.parse(usage, keys.size());

        table.group(categories.isEmpty() ? "module" : categories.get(0));
        Command command = table.add(name, arity, summary).usage(usage);
        flags.forEach(flag -> command.flags(dev.cinnabar.server.internal.engine.Flag.valueOf(flag.name())));
        categories.forEach(command::category);
        keys.forEach(command::keys);
        command.run(new HandlerAdapter(command, requireNonNull(handler), types));
    }

    private void require(boolean condition, String problem) {
        if (!condition) {
            throw new IllegalArgumentException("the command '" + name + "' " + problem);
        }
    }
}
