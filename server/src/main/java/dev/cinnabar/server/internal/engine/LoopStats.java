package dev.cinnabar.server.internal.engine;

/** Where the event loop's time goes, apart from waiting, in nanoseconds. */
public final class LoopStats {
    private final Stats stats;
    private long turns;
    private long totalNanos;
    private long requestNanos;
    private long ownWorkNanos;
    private long commitNanos;
    private long longestNanos;
    private long mostCommands;
    private long commandsBefore;

    LoopStats(Stats stats) {
        this.stats = stats;
    }

    /** Counts a turn, from the readings of {@link System#nanoTime} between its steps. */
    public void count(long woke, long ranRequests, long didOwnWork, long committed, long replied) {
        turns++;
        totalNanos += replied - woke;
        requestNanos += ranRequests - woke;
        ownWorkNanos += didOwnWork - ranRequests;
        commitNanos += committed - didOwnWork;
        longestNanos = Math.max(longestNanos, replied - woke);
        mostCommands = Math.max(mostCommands, stats.commandsProcessed - commandsBefore);
        commandsBefore = stats.commandsProcessed;
    }

    public long turns() {
        return turns;
    }

    public long totalNanos() {
        return totalNanos;
    }

    public void describe(Info.Fields fields) {
        fields.add("eventloop_cycles", turns);
        fields.add("eventloop_duration_sum", totalNanos / 1000);
        fields.add("eventloop_duration_cmd_sum", requestNanos / 1000);
    }

    public void describeInDetail(Info.Fields fields) {
        fields.add("eventloop_duration_aof_sum", commitNanos / 1000);
        fields.add("eventloop_duration_cron_sum", ownWorkNanos / 1000);
        fields.add("eventloop_duration_max", longestNanos / 1000);
        fields.add("eventloop_cmd_per_cycle_max", mostCommands);
    }
}
