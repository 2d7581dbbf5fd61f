package dev.cinnabar.toolkit.internal.connection;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class HeartbeatTest {
    @Test
    void aProbeGetsTheWholeTimeoutAndSilenceIsNoticedWithinTheHeartbeatPlusThat() {
        Duration timeout = Duration.ofSeconds(2);
        Duration period = Duration.ofSeconds(1);
        Settings settings = new Settings(
                List.of(), null, null, null, null, null, "", timeout, timeout, period, 1, false, false, false, null,
                null);
        Heartbeat heartbeat = new Heartbeat(settings);
        Duration tick = Duration.ofNanos(settings.tickNanos());
        List<Duration> probes = new ArrayList<>();

        heartbeat.heard();
        Duration[] now = {tick};
        while (heartbeat.tick(() -> probes.add(now[0]))) {
            now[0] = now[0].plus(tick);
        }

        assertThat(now[0])
                .isEqualTo(period.plus(timeout))
                .isEqualTo(probes.get(0).plus(timeout));
    }
}
