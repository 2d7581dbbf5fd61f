package dev.cinnabar.bench;

import dev.cinnabar.bench.Race.Result;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Prints chosen races of several benchmarks as one table, with ours beside the best peer and by hand. */
final class Summary implements Race.Report {
    private static final String OURS = "Cinnabar";
    private static final Set<String> NO_PEERS = Set.of(Race.BY_HAND, OutboxBench.NO_MESSAGE);

    private final Map<String, String> rows;
    private final int rounds;

    private Summary(Map<String, String> rows, int rounds) {
        this.rows = rows;
        this.rounds = rounds;
    }

    /** From now on only the races with these titles run, and each has a row of the given name. */
    static void begin(Map<String, String> rowsByTitle, int rounds) {
        Race.reportTo(new Summary(rowsByTitle, rounds));
        System.out.println("| Call | Threads | Calls a second | Best peer | Times that peer | Times by hand |");
        System.out.println("|---|--:|--:|---|--:|--:|");
    }

    static void end() {
        System.out.printf("%n%s%n", Race.machine());
    }

    @Override
    public boolean wants(String title) {
        return rows.containsKey(title);
    }

    @Override
    public int rounds() {
        return rounds;
    }

    @Override
    public void add(String title, int threads, List<Result> results) {
        Optional<Result> byHand = results.stream()
                .filter(result -> result.name().equals(Race.BY_HAND))
                .findAny();
        Result best = results.stream()
                .filter(result -> !result.name().startsWith(OURS) && !NO_PEERS.contains(result.name()))
                .max(Comparator.comparingDouble(Result::perSecond))
                .orElseThrow();
        for (Result ours : results) {
            if (ours.name().startsWith(OURS)) {
                System.out.printf(
                        Locale.ROOT,
                        "| %s%s | %d | %,.0f | %s | %.2f | %s |%n",
                        rows.get(title),
                        ours.name().substring(OURS.length()),
                        threads,
                        ours.perSecond(),
                        best.name(),
                        ours.times(best),
                        byHand.map(hand -> String.format(Locale.ROOT, "%.2f", ours.times(hand)))
                                .orElse(""));
            }
        }
    }
}
