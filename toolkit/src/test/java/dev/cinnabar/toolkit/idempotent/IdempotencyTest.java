package dev.cinnabar.toolkit.idempotent;

import static dev.cinnabar.toolkit.Deployment.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.server.ManualClock;
import dev.cinnabar.testing.FaultProxy;
import dev.cinnabar.testing.RespClient;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.CinnabarException;
import dev.cinnabar.toolkit.Codec;
import dev.cinnabar.toolkit.CodecException;
import dev.cinnabar.toolkit.Deployment;
import dev.cinnabar.toolkit.OnEveryDeployment;
import dev.cinnabar.toolkit.OutcomeUnknownException;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class IdempotencyTest {
    record Receipt(String id, Instant paidAt) {}

    private static final Receipt RECEIPT = new Receipt("r1", Instant.parse("2026-01-02T03:04:05Z"));

    private static <T> IdempotentOperation.Work<T, RuntimeException> mustNotRun() {
        return () -> {
            throw new AssertionError("The work ran again");
        };
    }

    @OnEveryDeployment
    void runsOncePerKeyAndRemembersTheResult(Deployment deployment) {
        String prefix = Deployment.newPrefix();
        try (Cinnabar one = deployment.builder(prefix).connect();
                Cinnabar two = deployment.builder(prefix).connect()) {
            IdempotentOperation<Receipt> here = one.idempotency().operation("pay", Receipt.class);
            IdempotentOperation<Receipt> there = two.idempotency().operation("pay", Receipt.class);
            assertThat(here.run("{k}", () -> {
                        assertThatThrownBy(() -> there.run("{k}", mustNotRun()))
                                .isInstanceOf(InProgressException.class);
                        there.forget("{k}");
                        return RECEIPT;
                    }))
                    .isEqualTo(RECEIPT);
            assertThat(there.run("{k}", mustNotRun())).isEqualTo(RECEIPT);
            assertThatThrownBy(() -> there.run("{k}", "other body", () -> RECEIPT))
                    .isInstanceOf(KeyReusedException.class);

            there.forget("{k}");
            assertThat(here.run("{k}", () -> null)).isNull();
            assertThat(there.run("{k}", mustNotRun())).isNull();
        }
    }

    @OnEveryDeployment
    void failedWorkFreesTheKeyButAnUnwritableResultDoesNot(Deployment deployment) {
        try (Cinnabar cinnabar = deployment.connect()) {
            Codec<String> broken = Codec.of(text -> null, bytes -> "");
            IdempotentOperation<String> pay = cinnabar.idempotency().operation("pay", broken);
            assertThatThrownBy(() -> pay.run("k", () -> {
                        throw new IOException("declined");
                    }))
                    .isInstanceOf(IOException.class);
            assertThatThrownBy(() -> pay.run("k", () -> "paid")).isInstanceOf(CodecException.class);
            assertThatThrownBy(() -> pay.run("k", mustNotRun())).hasMessageContaining("was not stored");
        }
    }

    @OnEveryDeployment
    void outlastsLostRepliesAndOutages(Deployment deployment) {
        try (FaultProxy proxy = new FaultProxy();
                Cinnabar cinnabar =
                        deployment.builder(Deployment.newPrefix(), proxy).connect()) {
            IdempotentOperation<Receipt> pay =
                    cinnabar.idempotency().withLease(Duration.ofMinutes(10)).operation("pay", Receipt.class);
            proxy.cutAfterRequest("{pay|k}");
            assertThatThrownBy(() -> pay.run("k", mustNotRun())).isInstanceOf(OutcomeUnknownException.class);
            eventually()
                    .ignoreExceptionsInstanceOf(CinnabarException.class)
                    .until(() -> RECEIPT.equals(pay.run("k", () -> {
                        proxy.refuse();
                        return RECEIPT;
                    })));
            proxy.restore();
            eventually()
                    .ignoreExceptionsInstanceOf(CinnabarException.class)
                    .until(() -> RECEIPT.equals(pay.run("k", mustNotRun())));
        }
    }

    @Test
    void theLeaseIsRenewedUntilItsProcessEndsAndResultsExpire() {
        Duration lease = Duration.ofMillis(300);
        ManualClock clock = new ManualClock();
        try (CinnabarServer server = CinnabarServer.builder().clock(clock).start();
                RespClient admin = new RespClient(server.port());
                Cinnabar dying =
                        Deployment.patient(Cinnabar.builder(server.uri())).connect();
                Cinnabar survivor =
                        Deployment.patient(Cinnabar.builder(server.uri())).connect()) {
            IdempotentOperation<String> retry =
                    survivor.idempotency().withRetention(Duration.ofHours(1)).operation("pay", String.class);
            String key = "cinnabar:idempotent:{pay|k}";
            String late = dying.idempotency()
                    .withLease(lease)
                    .operation("pay", String.class)
                    .run("k", () -> {
                        for (int half = 0; half < 6; half++) {
                            clock.advance(lease.dividedBy(2));
                            eventually().until(() -> admin.call("PTTL", key).number() == lease.toMillis());
                        }
                        assertThatThrownBy(() -> retry.run("k", mustNotRun())).isInstanceOf(InProgressException.class);
                        dying.close();
                        eventually().ignoreException(InProgressException.class).until(() -> {
                            clock.advance(lease);
                            return "second".equals(retry.run("k", () -> "second"));
                        });
                        return "first";
                    });
            assertThat(late).isEqualTo("first");
            assertThat(retry.run("k", mustNotRun())).isEqualTo("second");
            clock.advance(Duration.ofMinutes(61));
            assertThat(admin.call("KEYS", "*").items()).isEmpty();
        }
    }
}
