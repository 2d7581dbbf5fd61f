package dev.cinnabar.search.internal.run;

import dev.cinnabar.search.internal.base.Deadline;
import dev.cinnabar.search.internal.base.Errors;
import dev.cinnabar.search.internal.index.Feed;
import dev.cinnabar.search.internal.index.Index;
import dev.cinnabar.search.internal.lucene.View;
import dev.cinnabar.server.extension.Call;
import dev.cinnabar.server.extension.CommandHandler;
import dev.cinnabar.server.extension.ErrorReply;
import dev.cinnabar.server.extension.ReplyWriter;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Runs a {@link Job} without holding up the engine: wait until the index has every write, take a view, search it on a worker, read
 * the keys in slices, and finish. A quick query does all that at once on the engine, and so does any in a transaction or a script.
 *
 * <p>The steps run as the engine's tasks and not as the client's command, so that they clean up even if the client has left.
 */
public final class Execution {
    /** How long a query waits for an index that is being built, apart from its own time limit. */
    private static final long MAX_WAIT_SECONDS = 60;
    /** A query that was expected to be quick moves to a worker after this time. */
    private static final long ENGINE_MILLIS = 2;

    private static final long MAX_ANALYZED_ON_ENGINE = 64 << 10;

    @FunctionalInterface
    private interface Step {
        void run() throws IOException;
    }

    private final Index index;
    private final Job job;
    private final long timeoutMillis;
    private final Rows rows;
    private final CompletableFuture<CommandHandler> result = new CompletableFuture<>();
    private Feed feed;
    private @Nullable Deadline deadline;

    private Execution(Index index, Job job, long timeoutMillis) {
        this.index = index;
        this.job = job;
        this.timeoutMillis = timeoutMillis;
        rows = new Rows(job.projection());
        feed = index.feed();
    }

    public static void run(Call call, ReplyWriter reply, Index index, Job job, long timeoutMillis) {
        index.countUse();
        Execution execution = new Execution(index, job, timeoutMillis);
        execution.guarded(call.mayWait() ? execution::start : execution::runBlocking);
        if (execution.result.isDone()) {
            execution.result.join().run(call, reply);
        } else {
            call.await(
                    execution.result, (resumed, out) -> execution.result.join().run(resumed, out));
        }
    }

    private void runBlocking() throws IOException {
        Deadline limit = deadline();
        feed.catchUpNow(limit);
        CompletableFuture<View> pending = feed.view();
        View view;
        try {
            view = pending.copy()
                    .orTimeout(limit.remainingNanos(), TimeUnit.NANOSECONDS)
                    .join();
        } catch (CompletionException e) {
            pending.thenAccept(View::close).exceptionally(failure -> null);
            throw e.getCause() instanceof TimeoutException ? new Deadline.Passed() : e;
        }
        List<String> keys;
        try (view) {
            keys = job.search(view, limit);
        }
        while (!job.projection().isEmpty() && rows.readSome(feed, keys) == Rows.Progress.PARTIAL) {
            limit.check();
        }
        result.complete(job.finish(rows.of(keys), limit));
    }

    private void start() throws IOException {
        if (!feed.equals(index.feed())) {
            feed.watch(rows, false);
            feed = index.feed();
            rows.forget();
        }
        index.requireExists();
        if (feed.catchUp()) {
            attempt();
        } else if (feed.isOutOfMemory()) {
            throw Errors.heapFull();
        } else {
            awaitFeed();
        }
    }

    private void awaitFeed() {
        CompletableFuture<Boolean> woken = new CompletableFuture<>();
        Runnable proceed = () -> {
            if (woken.complete(true)) {
                guarded(this::start);
            }
        };
        feed.whenCaughtUp(proceed);
        woken.orTimeout(MAX_WAIT_SECONDS, TimeUnit.SECONDS).exceptionally(late -> {
            onEngine(() -> {
                feed.stopWaiting(proceed);
                throw Errors.of("TRYAGAIN the index is still being built (" + Math.round(100 * feed.progress())
                        + "% of the keys seen)");
            });
            return false;
        });
    }

    private void attempt() throws IOException {
        rows.begin(feed);
        if (!job.projection().isEmpty()) {
            feed.watch(rows, true);
        }
        CompletableFuture<View> pending = feed.view();
        if (pending.isDone() && !pending.isCompletedExceptionally() && searchOnEngine(pending.join())) {
            return;
        }
        pending.handleAsync(
                        (view, failure) -> {
                            if (failure == null) {
                                guardedOnWorker(() -> searchOnWorker(view));
                            } else {
                                onEngine(() -> restartAfter(failure));
                            }
                            return true;
                        },
                        index.workers().queries())
                .exceptionally(unexpected -> false);
    }

    /** Returns false, and leaves the view open, if the job belongs on a worker. */
    private boolean searchOnEngine(View view) throws IOException {
        int form = job.form();
        if (form == 0 || !index.costs().isQuick(form) || view.unanalyzedBytes() > MAX_ANALYZED_ON_ENGINE) {
            return false;
        }
        long start = System.nanoTime();
        List<String> keys;
        boolean handedOver = false;
        try {
            keys = job.search(view, Deadline.afterMillis(ENGINE_MILLIS, index::requireExists));
        } catch (Deadline.Passed e) {
            handedOver = true;
            return false;
        } finally {
            index.costs().record(form, System.nanoTime() - start);
            if (!handedOver) {
                view.close();
            }
        }
        read(keys);
        return true;
    }

    private void searchOnWorker(View view) throws IOException {
        long start = System.nanoTime();
        List<String> keys;
        try (view) {
            keys = job.search(view, deadline());
        }
        long nanos = System.nanoTime() - start;
        onEngine(() -> {
            index.costs().record(job.form(), nanos);
            read(keys);
        });
    }

    private void restartAfter(Throwable failure) throws IOException {
        if (feed.failure() != null) {
            throw new IOException(failure);
        }
        start();
    }

    private void read(List<String> keys) throws IOException {
        deadline().check();
        Rows.Progress progress = job.projection().isEmpty()
                ? Rows.Progress.COMPLETE
                : feed.isClosed() ? Rows.Progress.STALE : rows.readSome(feed, keys);
        switch (progress) {
            case PARTIAL -> onEngine(() -> read(keys));
            case STALE -> onEngine(this::start);
            case COMPLETE -> {
                feed.watch(rows, false);
                Step finish = () -> result.complete(job.finish(rows.of(keys), deadline()));
                if (job.finishesSlowly(keys.size())) {
                    index.workers().queries().execute(() -> guardedOnWorker(finish));
                } else {
                    finish.run();
                }
            }
        }
    }

    /** The time limit starts with the first search, so that it does not count the wait for the index. */
    private Deadline deadline() {
        deadline = deadline == null ? Deadline.afterMillis(timeoutMillis, index::requireExists) : deadline;
        return deadline;
    }

    private void onEngine(Step step) {
        index.host().execute(() -> guarded(step));
    }

    private void guarded(Step step) {
        try {
            step.run();
        } catch (IOException | RuntimeException | Error e) {
            fail(e);
        }
    }

    private void guardedOnWorker(Step step) {
        try {
            step.run();
        } catch (IOException | RuntimeException | Error e) {
            index.host().execute(() -> fail(e));
        }
    }

    private void fail(Throwable failure) {
        feed.watch(rows, false);
        if (!(failure instanceof ErrorReply)) {
            index.host().warn("A search has failed", failure);
        }
        ErrorReply error =
                failure instanceof ErrorReply reply ? reply : Errors.of("ERR the search has failed: " + failure);
        result.complete((call, reply) -> {
            throw error;
        });
    }
}
