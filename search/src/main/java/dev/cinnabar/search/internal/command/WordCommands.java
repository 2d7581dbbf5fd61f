package dev.cinnabar.search.internal.command;

import static dev.cinnabar.server.extension.CommandSpec.Flag.DENYOOM;
import static dev.cinnabar.server.extension.CommandSpec.Flag.READONLY;
import static dev.cinnabar.server.extension.CommandSpec.Flag.WRITE;

import dev.cinnabar.search.internal.base.Arguments;
import dev.cinnabar.search.internal.base.Errors;
import dev.cinnabar.search.internal.base.Replies;
import dev.cinnabar.search.internal.base.Strings;
import dev.cinnabar.search.internal.index.Catalog;
import dev.cinnabar.search.internal.index.Index;
import dev.cinnabar.server.extension.Call;
import dev.cinnabar.server.extension.Registry;
import dev.cinnabar.server.extension.ReplyWriter;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The commands for synonyms and dictionaries. */
final class WordCommands {
    private final Catalog catalog;

    WordCommands(Catalog catalog) {
        this.catalog = catalog;
    }

    void declare(Registry registry) {
        Commands.add(
                        registry,
                        "ft.synupdate",
                        -4,
                        "Adds words to a group of synonyms",
                        "<index> <group> <word> ...",
                        WRITE,
                        DENYOOM)
                .run(IndexCommands.changing(this::addSynonyms));
        Commands.add(
                        registry,
                        "ft.syndump",
                        2,
                        "Returns the groups of each word that has synonyms",
                        "<index>",
                        READONLY)
                .run((call, reply) -> {
                    Map<String, List<String>> groups = new TreeMap<>();
                    Access.index(catalog, call, 1)
                            .synonyms()
                            .groupsByWord()
                            .forEach((word, names) -> groups.put(word, List.copyOf(names)));
                    Replies.write(reply, groups);
                });
        Commands.add(
                        registry,
                        "ft.dictadd",
                        -3,
                        "Adds words to a dictionary",
                        "<dictionary> <word> ...",
                        WRITE,
                        DENYOOM)
                .run((call, reply) -> changed(
                        call,
                        reply,
                        catalog.dictionaries()
                                .add(
                                        Strings.name(call.at(1)),
                                        Arguments.of(call, 2).texts())));
        Commands.add(registry, "ft.dictdel", -3, "Deletes words from a dictionary", "<dictionary> <word> ...", WRITE)
                .run((call, reply) -> changed(
                        call,
                        reply,
                        catalog.dictionaries()
                                .remove(
                                        Strings.name(call.at(1)),
                                        Arguments.of(call, 2).texts())));
        Commands.add(registry, "ft.dictdump", 2, "Returns the words of a dictionary", "<dictionary>", READONLY)
                .run((call, reply) ->
                        Replies.write(reply, catalog.dictionaries().get(Strings.name(call.at(1)))));
    }

    private void addSynonyms(Call call) {
        Index index = Access.index(catalog, call, 1);
        Arguments arguments = Arguments.of(call, 3);
        // Synonyms are applied to queries, not to the index, so this option changes nothing.
        arguments.accept("SKIPINITIALSCAN");
        if (!arguments.hasNext()) {
            throw Errors.badArgument("FT.SYNUPDATE", "Expected a word");
        }
        index.addSynonyms(call.text(2), arguments.texts());
    }

    private void changed(Call call, ReplyWriter reply, int words) {
        if (words > 0) {
            catalog.observeIfUsed();
            call.stateChanged();
        }
        reply.integer(words);
    }
}
