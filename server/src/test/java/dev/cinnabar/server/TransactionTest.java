package dev.cinnabar.server;

import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TransactionTest extends ServerFixture {
    private void expectExec(String result) {
        expect("MULTI\nPING\nEXEC -> " + result);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SET stock 3",
                "DEL stock",
                "EXPIRE stock 9",
                "RENAME stock other",
                "MOVE stock 1",
                "FLUSHALL",
                "SWAPDB 0 1"
            })
    void anyChangeBreaksAWatch(String change) {
        expect("SET stock 3\nWATCH stock");
        expect(connect(), change);
        expectExec("nil-array");
    }

    @Test
    void writesThatChangeNothingDoNot() {
        expect("SET owner a\nSADD members x\nWATCH owner members absent");
        expect(connect(), "SET owner b NX\nSADD members x\nSREM members y\nDEL absent");
        expectExec("[+PONG]");
    }

    @Test
    void expiryBreaksAWatchUnlessItCameBefore() {
        expect("SET lease a PX 10\nWATCH lease");
        clock.advance(Duration.ofSeconds(1));
        expectExec("nil-array");
        expect("WATCH lease\nGET lease -> nil");
        expectExec("[+PONG]");
    }

    @Test
    void aRefusedCommandSpoilsTheWholeTransaction() {
        expect("""
                MULTI
                SET before 1 -> +QUEUED
                HSET too-few -> -ERR wrong number of arguments for 'hset' command
                SET after 1 -> +QUEUED
                EXEC -> -EXECABORT Transaction discarded because of previous errors.
                EXISTS before after -> :0
                """);
    }

    @Test
    void aFailingCommandLeavesTheOthersToRun() {
        expect("MULTI\nSET a x\nINCR a\nSET b y\nEXEC -> [+OK, -ERR value is not an integer or out of range, +OK]");
    }
}
