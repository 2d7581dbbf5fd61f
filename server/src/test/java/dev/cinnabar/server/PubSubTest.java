package dev.cinnabar.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class PubSubTest extends ServerFixture {
    @Test
    void eachSubscriptionIsAcknowledgedAndChannelsBelongToNoDatabase() {
        var listener = connect();
        listener.sendRaw("SUBSCRIBE north south north\r\nPSUBSCRIBE n*\r\n");
        assertThat(Stream.generate(listener::read)
                        .limit(4)
                        .map(reply -> reply.texts().get(2)))
                .containsExactly("1", "2", "2", "3");
        expect("SELECT 3\nFLUSHALL\nPUBLISH north wind -> :2\nPUBSUB NUMSUB north -> [\"north\", :1]");
        assertThat(listener.read().texts()).containsExactly("message", "north", "wind");
        assertThat(listener.read().texts()).containsExactly("pmessage", "n*", "north", "wind");
    }

    @Test
    void aResp2SubscriberCanOnlyListen() {
        expect("SUBSCRIBE alerts\nPING -> [\"pong\", \"\"]");
        assertThat(client.run("GET k")).startsWith("-ERR Can't execute 'get'");
        expect("UNSUBSCRIBE -> [\"unsubscribe\", \"alerts\", :0]\nPING -> +PONG");
    }

    @Test
    void aResp3SubscriberGetsItsOwnMessageAfterTheReply() {
        expect("HELLO 3\nSUBSCRIBE alerts\nMULTI\nPUBLISH alerts smoke\nGET absent\nEXEC -> [:1, nil]");
        assertThat(client.read()).hasToString(">[\"message\", \"alerts\", \"smoke\"]");
    }

    @Test
    void aSubscriberThatDoesNotReadIsDropped() {
        client.call("CONFIG", "SET", "client-output-buffer-limit", "pubsub 1mb 0 0");
        connect().run("SUBSCRIBE firehose");
        String message = "x".repeat(100_000);
        assertThat(IntStream.range(0, 1000)
                        .anyMatch(
                                i -> client.call("PUBLISH", "firehose", message).number() == 0))
                .isTrue();
    }
}
