package dev.cinnabar.search.internal.index;

import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** The threads of one server's indexes. None exists until there is work, and each ends soon after its last. */
public final class Workers {
    private static final int CORES = Runtime.getRuntime().availableProcessors();

    private final ThreadPoolExecutor indexing = pool("cinnabar-search-index", Math.max(2, CORES));
    /** More than the cores, so that a few slow queries leave threads for quick ones. */
    private final ThreadPoolExecutor queries = pool("cinnabar-search-query", Math.max(16, 4 * CORES));

    public Executor indexing() {
        return indexing;
    }

    public Executor queries() {
        return queries;
    }

    /** Ends idle threads now. Tasks are still taken, since closing an index is one. */
    void release() {
        indexing.setKeepAliveTime(1, TimeUnit.NANOSECONDS);
        queries.setKeepAliveTime(1, TimeUnit.NANOSECONDS);
    }

    private static ThreadPoolExecutor pool(String name, int threads) {
        ThreadPoolExecutor pool =
                new ThreadPoolExecutor(threads, threads, 2, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), task -> {
                    Thread thread = new Thread(task, name);
                    thread.setDaemon(true);
                    return thread;
                });
        pool.allowCoreThreadTimeOut(true);
        return pool;
    }
}
