package dev.cinnabar.toolkit.job;

import dev.cinnabar.toolkit.internal.Redis;
import java.util.List;

/** Makes jobs, and reads what they last did. */
public interface Jobs {
    /** For the toolkit itself: applications call {@code Cinnabar.jobs}. */
    static Jobs of(Redis client) {
        return new RedisJobs(client);
    }

    /** The job of this name, which may be any text. */
    Job job(String name);

    /** The latest run of each job that has ever run on any instance, in order of name. */
    List<JobRun> lastRuns();
}
