package dev.cinnabar.search.internal.command;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.search.internal.base.Deadline;
import dev.cinnabar.search.internal.expression.Row;
import dev.cinnabar.search.internal.keys.Projection;
import dev.cinnabar.search.internal.lucene.View;
import dev.cinnabar.search.internal.match.Vocabulary;
import dev.cinnabar.search.internal.run.Job;
import dev.cinnabar.search.internal.schema.Schema;
import dev.cinnabar.server.extension.CommandHandler;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A job that reads only an index's words or tags, and no keys. */
final class VocabularyJob implements Job {
    @FunctionalInterface
    interface Lookup {
        CommandHandler run(Vocabulary vocabulary, Deadline deadline) throws IOException;
    }

    private final Projection nothing;
    private final Lookup lookup;
    private @Nullable CommandHandler result;

    VocabularyJob(Schema schema, Lookup lookup) {
        nothing = new Projection(schema, 1, false);
        this.lookup = lookup;
    }

    @Override
    public int form() {
        return 0;
    }

    @Override
    public List<String> search(View view, Deadline deadline) throws IOException {
        result = lookup.run(new Vocabulary(view, deadline), deadline);
        return List.of();
    }

    @Override
    public Projection projection() {
        return nothing;
    }

    @Override
    public boolean finishesSlowly(int keys) {
        return false;
    }

    @Override
    public CommandHandler finish(List<Row> rows, Deadline deadline) {
        return requireNonNull(result);
    }
}
