package dev.cinnabar.search.internal.run;

import dev.cinnabar.search.internal.base.Deadline;
import dev.cinnabar.search.internal.expression.Row;
import dev.cinnabar.search.internal.keys.Projection;
import dev.cinnabar.search.internal.lucene.View;
import dev.cinnabar.server.extension.CommandHandler;
import java.io.IOException;
import java.util.List;

/** The work of one command on an index. The methods are called one at a time, but on different threads. */
public interface Job {
    /** Returns a hash that is the same for jobs that should cost about the same, or 0 if the job must not run on the engine. */
    int form();

    /** Searches a view, and returns the keys whose values are needed. It may be called again, which starts afresh. */
    List<String> search(View view, Deadline deadline) throws IOException;

    /** Returns what to read of those keys. */
    Projection projection();

    /** Returns whether {@link #finish} may take long for so many keys. */
    boolean finishesSlowly(int keys);

    /** Works out the result from the keys' values, and returns what writes it to the client. */
    CommandHandler finish(List<Row> rows, Deadline deadline) throws IOException;
}
