package dev.cinnabar.search.internal.index;

import dev.cinnabar.search.internal.base.Arguments;
import dev.cinnabar.search.internal.base.Strings;
import dev.cinnabar.search.internal.schema.Schema;
import dev.cinnabar.server.extension.SavedState;
import dev.cinnabar.server.extension.Slice;
import dev.cinnabar.server.extension.ValueInput;
import dev.cinnabar.server.extension.ValueOutput;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Saves the catalog as the commands that would create it. The indexes' contents are not saved: a load rebuilds them. */
public final class Definitions implements SavedState {
    private final Catalog catalog;

    public Definitions(Catalog catalog) {
        this.catalog = catalog;
    }

    @Override
    public String name() {
        return "cinn-ftdf";
    }

    @Override
    public List<List<Slice>> asCommands() {
        List<List<Slice>> commands = new ArrayList<>();
        for (Index index : catalog.indexes()) {
            commands.add(command(
                    "FT.CREATE",
                    index.name(),
                    index.schema().definition().stream().map(Slice::of)));
            index.synonyms()
                    .wordsByGroup()
                    .forEach((group, words) -> commands.add(command(
                            "FT.SYNUPDATE",
                            index.name(),
                            Stream.concat(Stream.of(group), words.stream()).map(Slice::of))));
        }
        catalog.aliases()
                .forEach((alias, index) ->
                        commands.add(command("FT.ALIASADD", alias, Stream.of(Slice.of(Strings.bytes(index.name()))))));
        for (String name : catalog.dictionaries().names()) {
            commands.add(command(
                    "FT.DICTADD",
                    name,
                    catalog.dictionaries().get(name).stream().map(Slice::of)));
        }
        return commands;
    }

    private static List<Slice> command(String command, String name, Stream<Slice> arguments) {
        return Stream.concat(Stream.of(Slice.of(command), Slice.of(Strings.bytes(name))), arguments)
                .toList();
    }

    @Override
    public void write(ValueOutput out) {
        List<List<Slice>> commands = asCommands();
        out.writeLong(commands.size());
        for (List<Slice> command : commands) {
            out.writeLong(command.size());
            command.forEach(out::writeString);
        }
    }

    @Override
    public Runnable read(ValueInput in, int version) {
        List<Runnable> steps = new ArrayList<>();
        steps.add(this::clear);
        Set<String> created = new HashSet<>();
        for (long commands = in.readLong(0, Integer.MAX_VALUE); commands > 0; commands--) {
            List<byte[]> words = new ArrayList<>();
            for (long count = in.readLong(3, Integer.MAX_VALUE); count > 0; count--) {
                words.add(in.readString().toArray());
            }
            steps.add(step(new Arguments(words), created, in));
        }
        steps.add(catalog::observeIfUsed);
        return () -> steps.forEach(Runnable::run);
    }

    private Runnable step(Arguments arguments, Set<String> created, ValueInput in) {
        String command = arguments.text("a definition");
        String name = Strings.name(arguments.bytes(command));
        switch (command) {
            case "FT.CREATE" -> {
                Schema schema = Schema.parse(arguments.remaining());
                in.check(created.add(name), "an index is defined twice");
                return () -> catalog.create(name, schema, true);
            }
            case "FT.SYNUPDATE" -> {
                in.check(created.contains(name), "synonyms have no index");
                String group = arguments.text(command);
                return () -> catalog.get(name).addSynonyms(group, arguments.texts());
            }
            case "FT.ALIASADD" -> {
                String index = Strings.name(arguments.bytes(command));
                in.check(created.contains(index), "an alias has no index");
                return () -> catalog.aliases().put(name, catalog.get(index));
            }
            default -> {
                in.check(command.equals("FT.DICTADD"), "a search definition is of an unknown kind");
                return () -> catalog.dictionaries().add(name, arguments.texts());
            }
        }
    }

    @Override
    public void clear() {
        catalog.clear();
    }
}
