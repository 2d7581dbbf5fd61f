package dev.cinnabar.toolkit.lock;

import static dev.cinnabar.toolkit.Instance.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.testing.Jvm;
import dev.cinnabar.testing.Programs;
import dev.cinnabar.toolkit.Deployment;
import dev.cinnabar.toolkit.OnStressDeployments;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Three JVMs share limiters, locks and a semaphore while their connections are cut, one is frozen, and one is killed. */
class ProcessStressTest extends LockFixture {
    private static final List<String> KINDS = List.of("lock", "read", "write", "permit");

    private final List<Worker> workers = new ArrayList<>();

    private record Span(String kind, long start, long end, long token) {}

    @OnStressDeployments
    void limitsAndExclusionHoldThroughFaults(Deployment deployment) throws Exception {
        for (int worker = 0; worker < 3; worker++) {
            workers.add(closing(new Worker(deployment.topology().uri())));
        }
        eventually().until(() -> count("ready") == 3);
        limitersAdmitTheirLimit();

        Worker frozen = workers.get(0);
        Worker killed = workers.get(1);
        Worker survivor = workers.get(2);
        workers.forEach(worker -> worker.order("contend"));
        for (int cut = 0; cut < 6; cut++) {
            Worker victim = workers.get(cut % 3);
            victim.order("cut");
            victim.awaitProgress();
        }

        long staleToken = frozen.seize();
        frozen.signal("STOP");
        awaitHoldAfter(staleToken);
        survivor.awaitProgress();
        frozen.signal("CONT");
        frozen.order("resume");
        eventually().until(() -> count("resumed") == 1);
        assertThat(frozen.lines).contains("resumed false");

        long deadToken = killed.seize();
        killed.close();
        awaitHoldAfter(deadToken);
        survivor.awaitProgress();
        frozen.awaitProgress();
        workers.forEach(Worker::close);

        assertThat(lines("crashed")).isEmpty();
        List<Long> tokens = spans("lock").stream().map(Span::token).toList();
        assertThat(tokens).isSorted().doesNotHaveDuplicates().doesNotContain(staleToken, deadToken);
        assertThat(tokens)
                .anyMatch(token -> token > staleToken && token < deadToken)
                .anyMatch(token -> token > deadToken);
        assertThat(spans("write").stream().map(Span::token).toList()).isSorted().doesNotHaveDuplicates();
        assertOverlaps(spans("lock"), together -> together.size() == 1);
        assertOverlaps(spans("permit"), together -> together.size() <= StressWorker.PERMITS);
        assertOverlaps(
                spans("read", "write"),
                together -> together.size() == 1
                        || together.stream().allMatch(span -> span.kind().equals("read")));
    }

    /** Progress alone could be lines that were printed earlier and read late. */
    private void awaitHoldAfter(long token) {
        eventually().until(() -> spans("lock").stream().anyMatch(span -> span.token() > token));
    }

    /** A permit whose reply was cut off may have been spent, and nothing else may go missing. */
    private void limitersAdmitTheirLimit() {
        workers.forEach(worker -> worker.order("limit"));
        eventually().until(() -> count("allowed") > 0);
        workers.get(0).order("cut");
        eventually().until(() -> count("exhausted") == 27);
        for (String kind : List.of("fixed", "sliding", "bucket")) {
            assertThat(count("allowed " + kind))
                    .isBetween(StressWorker.LIMIT - count("unknown " + kind), StressWorker.LIMIT);
        }
    }

    private static void assertOverlaps(List<Span> byStart, Predicate<List<Span>> permitted) {
        List<Span> together = new ArrayList<>();
        for (Span span : byStart) {
            together.removeIf(earlier -> earlier.end() <= span.start());
            together.add(span);
            assertThat(permitted.test(together))
                    .as("held together: %s", together)
                    .isTrue();
        }
    }

    private List<Span> spans(String... kinds) {
        return Stream.of(kinds)
                .flatMap(kind -> lines("held " + kind).stream())
                .map(line -> line.split(" "))
                .map(words -> new Span(
                        words[1], Long.parseLong(words[2]), Long.parseLong(words[3]), Long.parseLong(words[4])))
                .sorted(Comparator.comparingLong(Span::start))
                .toList();
    }

    private List<String> lines(String start) {
        return workers.stream().flatMap(worker -> worker.lines(start).stream()).toList();
    }

    private int count(String start) {
        return lines(start).size();
    }

    private final class Worker implements AutoCloseable {
        final Queue<String> lines = new ConcurrentLinkedQueue<>();
        private final Process process;
        private final PrintWriter orders;

        Worker(String uri) throws IOException {
            List<String> command =
                    new ArrayList<>(Jvm.command(StressWorker.class.getName(), "-XX:+UseSerialGC", "-Xmx128m"));
            command.addAll(List.of(uri, prefix));
            process = new ProcessBuilder(command).redirectErrorStream(true).start();
            orders = new PrintWriter(process.outputWriter(UTF_8), true);
            var unused = threads.submit(() -> process.inputReader(UTF_8).lines().forEach(lines::add));
        }

        List<String> lines(String start) {
            return lines.stream().filter(line -> line.startsWith(start)).toList();
        }

        void order(String order) {
            orders.println(order);
        }

        /** Takes the lock and keeps it. */
        long seize() {
            order("seize");
            eventually().until(() -> !lines("seized").isEmpty());
            return Long.parseLong(lines("seized").get(0).substring("seized ".length()));
        }

        void signal(String name) throws Exception {
            assertThat(new ProcessBuilder(
                                    Programs.require("sh").toString(), "-c", "kill -" + name + " " + process.pid())
                            .start()
                            .waitFor())
                    .isZero();
        }

        void awaitProgress() {
            List<Integer> before =
                    KINDS.stream().map(kind -> lines("held " + kind).size()).toList();
            for (int kind = 0; kind < KINDS.size(); kind++) {
                String start = "held " + KINDS.get(kind);
                int wanted = before.get(kind) + 10;
                eventually().alias(start).until(() -> lines(start).size() >= wanted);
            }
        }

        @Override
        public void close() {
            process.toHandle().destroyForcibly(); // Process.destroy would close the output in the middle of a line.
            process.onExit().join();
        }
    }
}
