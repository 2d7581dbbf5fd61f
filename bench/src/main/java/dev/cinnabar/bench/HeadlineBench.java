package dev.cinnabar.bench;

import java.util.Map;

/** One table of every recipe's usual call, beside its best peer and by hand. The races are the other benchmarks'. */
public final class HeadlineBench {

    /** The races' titles, and their rows' names. */
    private static final Map<String, String> ROWS = Map.ofEntries(
            Map.entry("Lock, many names", "Lock and unlock"),
            Map.entry("1,000 subjects, allowed", "Limiter:"),
            Map.entry("A Redis hit of 100 bytes", "Cache hit in Redis"),
            Map.entry("A Redis hit of 100000 bytes", "Cache hit in Redis, 100 kB"),
            Map.entry("Two instances, 5% writes of 100 bytes", "Cache with 5% writes"),
            Map.entry("Two instances, 5% writes of 100000 bytes", "Cache with 5% writes, 100 kB"),
            Map.entry("Check one id", "Bloom filter check"),
            Map.entry("Reserve, one hot key", "Flash sale reservation"),
            Map.entry("Deliver, one message at a time", "Queue, one message at a time"),
            Map.entry("Send, many keys", "Queue send"),
            Map.entry("Publish to one subscriber", "Topic publish"),
            Map.entry("Increment, many keys", "Leaderboard increment"),
            Map.entry("Add, many keys", "Counter"),
            Map.entry("Like, many keys", "Like"),
            Map.entry("Add to a cart, many keys", "Add to a cart"),
            Map.entry("Find a session, many keys", "Find a session"));

    private HeadlineBench() {}

    public static void main(String[] args) {
        Summary.begin(ROWS, 7);
        String[] all = {};
        LocksBench.main(new String[] {"plain"});
        LimitersBench.main(new String[] {"many"});
        CacheBench.run("redis", "mixed");
        BloomBench.main(all);
        SaleBench.main(all);
        QueueBench.main(all);
        BoardBench.main(all);
        CounterBench.main(all);
        SocialBench.main(all);
        Summary.end();
        System.exit(0); // JetCache leaves threads behind.
    }
}
