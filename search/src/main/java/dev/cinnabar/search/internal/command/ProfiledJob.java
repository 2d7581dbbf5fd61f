package dev.cinnabar.search.internal.command;

import dev.cinnabar.search.internal.base.Deadline;
import dev.cinnabar.search.internal.base.Replies;
import dev.cinnabar.search.internal.expression.Row;
import dev.cinnabar.search.internal.keys.Projection;
import dev.cinnabar.search.internal.lucene.View;
import dev.cinnabar.search.internal.query.Explanation;
import dev.cinnabar.search.internal.run.Job;
import dev.cinnabar.server.extension.CommandHandler;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** FT.PROFILE: a query's result, with the time that each stage took. */
final class ProfiledJob implements Job {
    private final QueryJob job;
    private final long startNanos;
    private final long parsedNanos = System.nanoTime();
    private long searchStartNanos;
    private long searchEndNanos;

    /** @param startNanos when parsing began */
    ProfiledJob(QueryJob job, long startNanos) {
        this.job = job;
        this.startNanos = startNanos;
    }

    @Override
    public int form() {
        return job.form();
    }

    @Override
    public List<String> search(View view, Deadline deadline) throws IOException {
        searchStartNanos = System.nanoTime();
        List<String> keys = job.search(view, deadline);
        searchEndNanos = System.nanoTime();
        return keys;
    }

    @Override
    public Projection projection() {
        return job.projection();
    }

    @Override
    public boolean finishesSlowly(int keys) {
        return job.finishesSlowly(keys);
    }

    @Override
    public CommandHandler finish(List<Row> rows, Deadline deadline) throws IOException {
        long loadedNanos = System.nanoTime();
        CommandHandler result = job.finish(rows, deadline);
        long endNanos = System.nanoTime();
        Object stages = List.of(
                stage("Wait", parsedNanos, searchStartNanos, 0),
                stage("Index", searchStartNanos, searchEndNanos, rows.size()),
                stage("Loader", searchEndNanos, loadedNanos, rows.size()),
                stage("Pipeline", loadedNanos, endNanos, rows.size()));
        Object shard = Replies.map(
                "Total profile time",
                millis(startNanos, endNanos),
                "Parsing time",
                millis(startNanos, parsedNanos),
                "Iterators profile",
                Replies.map(
                        "Type",
                        "QUERY",
                        "Plan",
                        Explanation.of(job.root()),
                        "Time",
                        millis(searchStartNanos, searchEndNanos)),
                "Result processors profile",
                stages);
        return (call, reply) -> {
            if (reply.resp3()) {
                reply.map(2);
                reply.bulk("Results");
                result.run(call, reply);
                reply.bulk("Profile");
            } else {
                reply.array(2);
                result.run(call, reply);
            }
            Replies.write(reply, Replies.map("Shards", List.of(shard), "Coordinator", Map.of()));
        };
    }

    private static Object stage(String type, long start, long end, int rows) {
        return Replies.map("Type", type, "Time", millis(start, end), "Results processed", rows);
    }

    private static double millis(long start, long end) {
        return (end - start) / 1e6;
    }
}
