package dev.cinnabar.search.internal.index;

import dev.cinnabar.search.internal.base.Errors;
import dev.cinnabar.search.internal.schema.Schema;
import dev.cinnabar.search.internal.text.Synonyms;
import dev.cinnabar.server.extension.Host;
import java.util.List;
import java.util.function.LongSupplier;

/** A named index. It outlives its {@link Feed}, which is replaced whenever the index has to be built again. */
public final class Index {
    private final String name;
    private final Host host;
    private final Workers workers;
    private final LongSupplier garbage;
    private final QueryCosts costs = new QueryCosts();
    private Schema schema;
    private Synonyms synonyms = Synonyms.NONE;
    private Feed feed;
    private long uses;
    private volatile boolean dropped;

    Index(String name, Host host, Workers workers, LongSupplier garbage, Schema schema, boolean scan) {
        this.garbage = garbage;
        this.name = name;
        this.host = host;
        this.workers = workers;
        this.schema = schema;
        feed = new Feed(host, workers, garbage, schema, scan);
    }

    /** Returns the name, as a {@link Strings#name}. */
    public String name() {
        return name;
    }

    public Schema schema() {
        return schema;
    }

    public Feed feed() {
        return feed;
    }

    public Host host() {
        return host;
    }

    public Workers workers() {
        return workers;
    }

    public QueryCosts costs() {
        return costs;
    }

    public Synonyms synonyms() {
        return synonyms;
    }

    public void addSynonyms(String group, List<String> words) {
        synonyms = synonyms.with(group, words);
    }

    public void countUse() {
        uses++;
    }

    public long uses() {
        return uses;
    }

    /** Builds the index again from the keys. Queries wait for that. */
    public void rebuild(Schema next) {
        Feed old = feed;
        feed = new Feed(host, workers, garbage, next, true);
        schema = next;
        old.close();
    }

    void drop() {
        dropped = true;
        feed.close();
    }

    /** Ends a query whose index has been dropped, or whose server has stopped. Any thread may call this. */
    public void requireExists() {
        if (dropped) {
            throw Catalog.noSuchIndex(name);
        }
    }

    void tick() {
        Throwable failure = feed.failure();
        if (failure != null) {
            host.warn("The search index " + Errors.quote(name) + " has failed, and is being rebuilt", failure);
            rebuild(schema);
        }
        feed.tick();
    }

    long bytes() {
        return feed.bytes() + 300L * synonyms.groupsByWord().size();
    }
}
