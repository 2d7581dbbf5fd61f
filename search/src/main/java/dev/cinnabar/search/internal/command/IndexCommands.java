package dev.cinnabar.search.internal.command;

import static dev.cinnabar.server.extension.CommandSpec.Flag.DENYOOM;
import static dev.cinnabar.server.extension.CommandSpec.Flag.READONLY;
import static dev.cinnabar.server.extension.CommandSpec.Flag.WRITE;

import dev.cinnabar.search.internal.base.Arguments;
import dev.cinnabar.search.internal.base.Errors;
import dev.cinnabar.search.internal.base.Replies;
import dev.cinnabar.search.internal.base.Strings;
import dev.cinnabar.search.internal.index.Catalog;
import dev.cinnabar.search.internal.index.Feed;
import dev.cinnabar.search.internal.index.Index;
import dev.cinnabar.search.internal.schema.Schema;
import dev.cinnabar.server.extension.Call;
import dev.cinnabar.server.extension.CommandHandler;
import dev.cinnabar.server.extension.Registry;
import dev.cinnabar.server.extension.ReplyWriter;
import dev.cinnabar.server.extension.Slice;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** The commands that define indexes and their aliases, and describe them. */
final class IndexCommands {
    private static final String FIELDS =
            "(<field> [AS <alias>] (TEXT|TAG|NUMERIC|GEO|GEOSHAPE|VECTOR) [<option> ...]) ...";

    private final Catalog catalog;

    IndexCommands(Catalog catalog) {
        this.catalog = catalog;
    }

    void declare(Registry registry) {
        Commands.add(
                        registry,
                        "ft.create",
                        -5,
                        "Creates an index",
                        "<index> [ON (HASH|JSON)] [PREFIX <count:int> <prefix> ...] [FILTER <filter>] [LANGUAGE <language>]"
                                + " [LANGUAGE_FIELD <field>] [SCORE <score:double>] [SCORE_FIELD <field>]"
                                + " [STOPWORDS <count:int> [<word> ...]] [SKIPINITIALSCAN] SCHEMA " + FIELDS,
                        WRITE,
                        DENYOOM)
                .run(changing(this::create));
        Commands.add(
                        registry,
                        "ft.alter",
                        -6,
                        "Adds fields to an index",
                        "<index> SCHEMA ADD " + FIELDS,
                        WRITE,
                        DENYOOM)
                .run(changing(this::alter));
        Commands.add(registry, "ft.dropindex", -2, "Deletes an index, and with DD its documents", "<index> [DD]", WRITE)
                .categories("dangerous")
                .run(changing(this::drop));
        Commands.add(registry, "ft.aliasadd", 3, "Gives an index another name", "<alias> <index>", WRITE, DENYOOM)
                .run(changing(call -> alias(call, false)));
        Commands.add(registry, "ft.aliasupdate", 3, "Points an alias at an index", "<alias> <index>", WRITE, DENYOOM)
                .run(changing(call -> alias(call, true)));
        Commands.add(registry, "ft.aliasdel", 2, "Deletes an alias", "<alias>", WRITE)
                .run(changing(this::deleteAlias));
        Commands.add(registry, "ft._list", 1, "Returns the names of the indexes", "", READONLY)
                .run((call, reply) -> Replies.write(
                        reply,
                        catalog.indexes().stream()
                                .map(index -> Strings.bytes(index.name()))
                                .collect(Collectors.toCollection(LinkedHashSet::new))));
        Commands.add(registry, "ft.info", 2, "Describes an index", "<index>", READONLY)
                .run(this::info);
    }

    /** Returns the handler of a command that changes the definitions and replies OK. */
    static CommandHandler changing(Consumer<Call> change) {
        return (call, reply) -> {
            change.accept(call);
            call.stateChanged();
            reply.ok();
        };
    }

    private void create(Call call) {
        if (call.database() != Feed.DATABASE) {
            throw Errors.of("Cannot create index on db != 0");
        }
        String name = Strings.name(call.at(1));
        if (catalog.hasIndex(name) || catalog.aliases().containsKey(name)) {
            throw Errors.of("Index already exists");
        }
        Schema schema = Schema.parse(Arguments.of(call, 2).remaining());
        Access.check(call, schema);
        catalog.create(name, schema, !schema.flags().contains("SKIPINITIALSCAN"))
                .feed()
                .pump();
    }

    private void alter(Call call) {
        Index index = Access.index(catalog, call, 1);
        Arguments arguments = Arguments.of(call, 2);
        if (arguments.accept("SKIPINITIALSCAN")) {
            throw Errors.unsupported("SKIPINITIALSCAN in FT.ALTER");
        }
        arguments.expect("SCHEMA");
        arguments.expect("ADD");
        index.rebuild(index.schema().with(arguments.remaining()));
        index.feed().pump();
    }

    private void drop(Call call) {
        Index index = Access.index(catalog, call, 1);
        Arguments arguments = Arguments.of(call, 2);
        boolean withDocuments = arguments.accept("DD");
        arguments.expectEnd();
        if (withDocuments && call.database() != Feed.DATABASE) {
            throw Errors.of("ERR DD needs database 0, where the documents are");
        }
        if (withDocuments) {
            Access.checkDeletion(call, index.schema());
        }
        Set<String> keys = withDocuments ? index.feed().drainKeys() : Set.of();
        catalog.drop(index);
        // Which keys an index has depends on the time, so the log and the replicas get their names.
        call.replicateAs(List.of(Slice.of("FT.DROPINDEX"), Slice.of(Strings.bytes(index.name()))));
        for (String key : keys) {
            Slice name = Slice.of(Strings.bytes(key));
            if (call.delete(name, null) && call.isReplicated()) {
                call.replicateAs(List.of(Slice.of("DEL"), name));
            }
        }
    }

    private void alias(Call call, boolean replace) {
        String alias = Strings.name(call.at(1));
        if (!catalog.hasIndex(Strings.name(call.at(2)))) {
            throw Errors.of("Unknown index name (or name is an alias itself)");
        }
        Index index = Access.index(catalog, call, 2);
        if (catalog.hasIndex(alias)) {
            throw Errors.of("Alias conflicts with an existing index name");
        }
        if (catalog.aliases().containsKey(alias)) {
            if (!replace) {
                throw Errors.of("Alias already exists");
            }
            Access.index(catalog, call, 1);
        }
        catalog.aliases().put(alias, index);
    }

    private void deleteAlias(Call call) {
        String alias = Strings.name(call.at(1));
        if (!catalog.aliases().containsKey(alias)) {
            throw Errors.of("Alias does not exist");
        }
        Access.index(catalog, call, 1);
        catalog.aliases().remove(alias);
    }

    /** Counts every write so far, since clients use this to count documents. During a build it answers at once, and says so. */
    private void info(Call call, ReplyWriter reply) {
        Index index = Access.index(catalog, call, 1);
        Feed feed = index.feed();
        boolean whole = feed.catchUp();
        if (whole || feed.isScanning() || feed.isOutOfMemory() || !call.mayWait()) {
            Replies.write(reply, IndexInfo.of(index, whole, catalog.cursors(), reply.resp3()));
            return;
        }
        CompletableFuture<Boolean> caughtUp = new CompletableFuture<>();
        feed.whenCaughtUp(() -> caughtUp.complete(true));
        call.await(caughtUp, this::info);
    }
}
