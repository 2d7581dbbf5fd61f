package dev.cinnabar.toolkit.job;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.base.Arguments;
import java.util.List;

final class RedisJobs implements Jobs {
    private final Redis redis;

    RedisJobs(Redis client) {
        redis = client;
    }

    @Override
    public Job job(String name) {
        return new RedisJob(redis.refusingEviction("jobs", false), Arguments.id("name", requireNonNull(name)), null);
    }

    @Override
    public List<JobRun> lastRuns() {
        return redis.call("SMEMBERS", RedisJob.names(redis)).asStrings().stream()
                .sorted()
                .flatMap(name -> new RedisJob(redis, name, null).lastRun().stream())
                .toList();
    }
}
