package dev.cinnabar.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class BlockingTest extends ServerFixture {
    @Test
    void waitersAreServedInOrderAndBeforeTheNextCommand() {
        var first = blockedOn("BLPOP tickets 0");
        var second = blockedOn("BLPOP other tickets 0");
        client.sendRaw("RPUSH tickets t1 t2 t3\r\nLRANGE tickets 0 -1\r\n");
        assertThat(client.read()).hasToString(":3");
        assertThat(client.read().texts()).containsExactly("t3");
        assertThat(first.read().texts()).containsExactly("tickets", "t1");
        assertThat(second.read().texts()).containsExactly("tickets", "t2");
    }

    @Test
    void aWaiterThatLeftTakesNothing() {
        blockedOn("BLMOVE inbox working LEFT LEFT 0").close();
        awaitBlockedClients(0);
        expect("RPUSH inbox letter\nLLEN inbox -> :1\nEXISTS working -> :0");
    }

    @Test
    void theClockEndsAWaitAndThePipelineGoesOn() {
        var waiter = blockedOn("BZPOPMIN board 60\r\nPING");
        clock.advance(Duration.ofSeconds(60));
        assertThat(waiter.read()).hasToString("nil-array");
        assertThat(waiter.read()).hasToString("+PONG");
    }

    @Test
    void oneMoveWakesTheNextWaiter() {
        var mover = blockedOn("BRPOPLPUSH a b 0");
        var taker = blockedOn("BLMPOP 0 1 b LEFT COUNT 5");
        expect("SET a text\nDEL a\nLPUSH a job");
        assertThat(mover.read()).hasToString("\"job\"");
        assertThat(taker.read()).hasToString("[\"b\", [\"job\"]]");
    }

    @Test
    void aTransactionNeverBlocksAndWakesOnlyAtItsEnd() {
        var waiter = blockedOn("BLPOP jobs 0");
        expect("MULTI\nBLPOP none 0\nRPUSH jobs a\nLPOP jobs\nRPUSH jobs b\nEXEC -> [nil-array, :1, \"a\", :1]");
        assertThat(waiter.read().texts()).containsExactly("jobs", "b");
    }

    @Test
    void aSkippedReplyStaysSkippedWhenItComesLate() {
        var served = blockedOn("CLIENT REPLY SKIP\r\nBLPOP jobs 0");
        var timedOut = blockedOn("CLIENT REPLY SKIP\r\nBLPOP idle 1");
        expect("RPUSH jobs a");
        clock.advance(Duration.ofSeconds(2));
        expect(served, "PING -> +PONG\nEXISTS jobs -> :0");
        expect(timedOut, "PING -> +PONG");
    }
}
