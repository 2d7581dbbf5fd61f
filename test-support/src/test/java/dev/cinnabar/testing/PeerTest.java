package dev.cinnabar.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class PeerTest {
    /** This is also the one place where a build says which real servers it does without. */
    @Test
    void thoseThatAreThereAnswer() {
        List<String> missing = new ArrayList<>();
        for (Peer peer : Peer.values()) {
            if (!peer.isAvailable()) {
                missing.add(peer.program());
                continue;
            }
            try (ServerProcess server = peer.start();
                    RespClient client = server.connect()) {
                assertThat(client.run("PING")).isEqualTo("+PONG");
            }
        }
        if (!missing.isEmpty()) {
            System.out.println(
                    "Not on the PATH: " + String.join(", ", missing)
                            + ". Tests use recorded replies or our own server, and only those of working with the real ones are skipped. See CONTRIBUTING.md.");
        }
    }
}
