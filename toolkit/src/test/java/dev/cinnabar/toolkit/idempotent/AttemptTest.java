package dev.cinnabar.toolkit.idempotent;

import static dev.cinnabar.toolkit.Deployment.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.server.ManualClock;
import dev.cinnabar.testing.RespClient;
import dev.cinnabar.testing.ServerProcess;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.Deployment;
import dev.cinnabar.toolkit.OnEveryDeployment;
import dev.cinnabar.toolkit.ServerErrorException;
import dev.cinnabar.toolkit.lock.LockLostException;
import dev.cinnabar.toolkit.queue.MessageQueue;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AttemptTest {
    private static final Duration LEASE = Duration.ofHours(1);

    private static Cinnabar connect(int port) {
        return Deployment.patient(Cinnabar.builder("redis://127.0.0.1:" + port)).connect();
    }

    private static IdempotentOperation<String> pay(Cinnabar cinnabar) {
        return cinnabar.idempotency().withLease(LEASE).operation("pay", String.class);
    }

    @OnEveryDeployment
    void eachEndingHasItsAnswer(Deployment deployment) {
        try (Cinnabar cinnabar = deployment.connect()) {
            IdempotentOperation<String> pay = pay(cinnabar);
            Attempt<String> undone = pay.begin("k", "");
            undone.beforeCommit();
            pay.forget("k");
            assertThatThrownBy(() -> pay.begin("k", "")).isInstanceOf(InProgressException.class);
            undone.release();
            assertThatThrownBy(undone::abandon).isInstanceOf(IllegalStateException.class);

            assertThatThrownBy(() -> pay.run("k", () -> {
                        throw new LockLostException("wallet");
                    }))
                    .isInstanceOf(LockLostException.class);
            assertThatThrownBy(() -> pay.begin("k", "")).isInstanceOf(InDoubtException.class);
            pay.forget("k");

            Attempt<String> done = pay.begin("k", "");
            done.beforeCommit();
            done.complete("paid");
            assertThat(pay.begin("k", "").result()).isEqualTo("paid");

            var renamed =
                    cinnabar.idempotency().operation("charge", String.class).formerly("pay");
            assertThat(renamed.run("k", () -> "again")).isEqualTo("paid");
            renamed.forget("k");
            assertThat(renamed.run("k", () -> "again")).isEqualTo("again");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"noeviction", "volatile-lru"})
    void aLapsedLeaseLetsOnlyOneCommit(String policy) {
        ManualClock clock = new ManualClock();
        try (CinnabarServer server = CinnabarServer.builder()
                        .clock(clock)
                        .option("maxmemory", "50mb")
                        .option("maxmemory-policy", policy)
                        .start();
                Cinnabar cinnabar = connect(server.port())) {
            IdempotentOperation<String> pay = pay(cinnabar);
            Attempt<String> paused = pay.begin("paused", "");
            Attempt<String> late = pay.begin("late", "");
            pay.begin("died", "").beforeCommit();
            clock.advance(LEASE.plusSeconds(1));

            assertThatThrownBy(() -> pay.begin("died", "")).isInstanceOf(InDoubtException.class);

            Attempt<String> successor = pay.begin("paused", "");
            assertThatThrownBy(paused::beforeCommit).isInstanceOf(InProgressException.class);
            paused.release();
            successor.beforeCommit();

            Attempt<String> displaced = pay.begin("late", "");
            late.complete("first");
            assertThatThrownBy(displaced::beforeCommit).isInstanceOf(InProgressException.class);
            displaced.release();
            assertThat(pay.run("late", () -> "third")).isEqualTo("first");

            clock.advance(Duration.ofHours(25));
            assertThat(pay.run("late", () -> "new")).isEqualTo("new");
            assertThat(pay.run("died", () -> "new")).isEqualTo("new");
        }
    }

    @Test
    void aFullServerThatEvictsKeepsResultsAndMessages() {
        try (ServerProcess valkey = ServerProcess.any("--maxmemory", "50mb", "--maxmemory-policy", "volatile-lru");
                RespClient admin = valkey.connect();
                Cinnabar cinnabar = connect(valkey.port())) {
            IdempotentOperation<String> pay = pay(cinnabar);
            MessageQueue<String> queue = cinnabar.queue("jobs", String.class);
            pay.run("done", () -> "paid");
            Attempt<String> running = pay.begin("running", "");
            queue.send("id", "job");
            admin.run("SET cached value EX 1000");

            admin.run("CONFIG SET maxmemory 1");
            eventually().until(() -> admin.call("EXISTS", "cached").number() == 0);
            assertThat(pay.run("done", () -> "again")).isEqualTo("paid");
            assertThatThrownBy(() -> pay.begin("running", "")).isInstanceOf(InProgressException.class);
            assertThatThrownBy(() -> pay.begin("new", "")).isInstanceOf(ServerErrorException.class);
            running.beforeCommit();
            running.complete("paid too");
            assertThat(pay.run("running", () -> "again")).isEqualTo("paid too");

            CompletableFuture<String> handled = new CompletableFuture<>();
            queue.consume(message -> handled.complete(message.value()));
            assertThat(handled).succeedsWithin(Deployment.PATIENCE).isEqualTo("job");
            assertThat(queue.send("id", "job")).isFalse();
        }
    }
}
