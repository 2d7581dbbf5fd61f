package dev.cinnabar.search;

import dev.cinnabar.search.internal.command.Commands;
import dev.cinnabar.search.internal.command.Settings;
import dev.cinnabar.search.internal.index.Catalog;
import dev.cinnabar.search.internal.index.Definitions;
import dev.cinnabar.search.internal.suggest.SuggestionType;
import dev.cinnabar.server.extension.Extension;
import dev.cinnabar.server.extension.Registry;

/**
 * Full-text and vector search over hashes and JSON documents: the FT.* commands. A server finds this extension by itself when
 * the module is on its path. Until an index is created it starts no thread and loads none of Lucene.
 */
public final class SearchExtension implements Extension {
    /** Creates the extension. {@link java.util.ServiceLoader} calls this. */
    public SearchExtension() {}

    @Override
    public String name() {
        return "search";
    }

    @Override
    public int version() {
        return 80800;
    }

    @Override
    public void install(Registry registry) {
        Catalog catalog = new Catalog(registry.host());
        Settings settings = Settings.declare(registry);
        registry.type(SuggestionType.INSTANCE);
        registry.state(new Definitions(catalog));
        registry.memory(catalog::bytes);
        registry.info("search", fields -> {
            fields.accept("search_number_of_indexes", catalog.indexes().size());
            fields.accept("search_used_memory_indexes", catalog.bytes());
        });
        registry.everyTick(catalog::tick);
        registry.onClose(catalog::close);
        registry.lazily(() -> Commands.declare(registry, catalog, settings));
    }
}
