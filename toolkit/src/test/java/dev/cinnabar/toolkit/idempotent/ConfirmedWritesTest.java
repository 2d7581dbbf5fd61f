package dev.cinnabar.toolkit.idempotent;

import static dev.cinnabar.toolkit.Deployment.PATIENCE;
import static dev.cinnabar.toolkit.Deployment.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.testing.RespClient;
import dev.cinnabar.testing.ServerProcess;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.Deployment;
import dev.cinnabar.toolkit.NotConfirmedException;
import dev.cinnabar.toolkit.queue.MessageQueue;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Results and sends on real Valkey, whose replica is promoted while the primary still takes writes. */
class ConfirmedWritesTest {
    private static Cinnabar connect(ServerProcess server) {
        return Deployment.patient(Cinnabar.builder("redis://127.0.0.1:" + server.port()))
                .connect();
    }

    private static IdempotentOperation<String> pay(Cinnabar cinnabar, Duration wait) {
        return cinnabar.idempotency().confirmedBy(1, wait).operation("pay", String.class);
    }

    @Test
    void whatWasConfirmedSurvivesAFailoverAndTheRestIsReported() {
        Duration brief = Duration.ofMillis(10);
        try (ServerProcess primary = ServerProcess.any("--repl-diskless-sync-delay", "0");
                ServerProcess replica = ServerProcess.any("--replicaof", "127.0.0.1", "" + primary.port());
                RespClient admin = replica.connect();
                Cinnabar old = connect(primary)) {
            eventually().until(() -> admin.run("INFO replication").contains("master_link_status:up"));
            MessageQueue<String> jobs = old.queue("jobs", String.class);
            MessageQueue<String> confirmed = jobs.confirmedBy(1, PATIENCE);
            pay(old, PATIENCE).run("kept", () -> "paid");
            confirmed.send("plain");
            confirmed.sendAll(List.of("one", "two"));
            confirmed.send("id", "later", Duration.ofHours(1));

            assertThatThrownBy(() -> pay(old, Duration.ofMillis(500)).run("torn", () -> admin.run("REPLICAOF NO ONE")))
                    .isInstanceOf(NotConfirmedException.class);
            admin.run("REPLICAOF NO ONE");
            assertThatThrownBy(() -> pay(old, brief).run("refused", () -> {
                        throw new AssertionError("The work ran");
                    }))
                    .isInstanceOf(NotConfirmedException.class);
            MessageQueue<String> hurried = jobs.confirmedBy(1, brief);
            assertThatThrownBy(() -> hurried.send("lost")).isInstanceOf(NotConfirmedException.class);
            for (int send = 0; send < 2; send++) {
                assertThatThrownBy(() -> hurried.send("other id", "lost")).isInstanceOf(NotConfirmedException.class);
            }
            jobs.send("lost without a word");
            primary.kill();

            try (Cinnabar promoted = connect(replica)) {
                assertThat(promoted.idempotency().operation("pay", String.class).run("kept", () -> "again"))
                        .isEqualTo("paid");
                assertThat(promoted.queue("jobs", String.class).size()).isEqualTo(new MessageQueue.Size(3, 1, 0, 0));
            }
        }
    }
}
