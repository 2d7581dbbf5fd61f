package dev.cinnabar.server.internal.engine;

import static dev.cinnabar.server.persistence.Contents.await;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import dev.cinnabar.server.ManualClock;
import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.RequestParser;
import dev.cinnabar.server.internal.command.core.CounterCommands;
import dev.cinnabar.server.internal.command.core.ExpiryCommands;
import dev.cinnabar.server.internal.command.core.HashCommands;
import dev.cinnabar.server.internal.command.core.ListCommands;
import dev.cinnabar.server.internal.command.core.ListPopCommands;
import dev.cinnabar.server.internal.command.core.SetCommands;
import dev.cinnabar.server.internal.command.core.StringCommands;
import dev.cinnabar.server.internal.command.core.TransactionCommands;
import dev.cinnabar.server.internal.command.fieldexpiry.FieldExpiryCommands;
import dev.cinnabar.server.internal.command.stream.StreamCommands;
import dev.cinnabar.server.internal.rdb.Rdb;
import dev.cinnabar.server.internal.storage.journal.Journal;
import dev.cinnabar.server.internal.storage.store.KeyListener;
import dev.cinnabar.server.internal.storage.value.LargeTable;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DispatcherTest {
    private final ManualClock clock = new ManualClock(Instant.ofEpochSecond(1000));
    private final Engine engine = new Engine(clock, true);
    private final RequestRunner runner = new RequestRunner(engine);
    private final List<String> effects = new ArrayList<>();
    private Session session;

    @BeforeEach
    void start() {
        var rdb = new Rdb(engine.config(), engine.keyspace());
        List.of(
                        new StringCommands(engine.config()),
                        new CounterCommands(),
                        new FieldExpiryCommands(engine, rdb),
                        new ExpiryCommands(),
                        new SetCommands(),
                        new ListCommands(),
                        new ListPopCommands(),
                        new HashCommands(),
                        new StreamCommands(engine, rdb),
                        new TransactionCommands())
                .forEach(engine.commands()::include);
        engine.config().load("loglevel", List.of("nothing"));
        engine.lifecycle().start();
        engine.journal()
                .connect(
                        new Journal.Sink() {
                            @Override
                            public void write(Bytes bytes) {
                                record(bytes);
                            }

                            @Override
                            public void lost() {
                                effects.add("lost");
                            }
                        },
                        true);
        session = engine.sessions().open(Link.NONE, Origin.NETWORK);
    }

    private void record(Bytes bytes) {
        var args = new Args();
        for (int at = bytes.offset(), end = at + bytes.length(); at < end; ) {
            at = new RequestParser().parse(bytes.array(), at, end, args);
            effects.add(IntStream.range(0, args.count()).mapToObj(args::text).collect(Collectors.joining(" ")));
        }
    }

    private String run(Session on, String... requests) {
        byte[] input = (String.join("\n", requests) + "\n").getBytes(UTF_8);
        on.output().rollBack(0);
        runner.run(on, input, 0, input.length);
        engine.commit();
        return on.output().contents().toString();
    }

    @Test
    void theJournalGetsOnlyChangesAndOnlyInAFormThatReplaysTheSame() {
        run(session, "SET k v EX 10", "GET k", "SET k w NX", "EXPIRE k 20", "INCRBYFLOAT f 1.5", "SADD s a", "SPOP s");
        clock.advance(Duration.ofSeconds(21));
        run(session, "GET k");
        assertThat(effects)
                .containsExactly(
                        "SELECT 0",
                        "SET k v PXAT 1010000",
                        "PEXPIREAT k 1020000",
                        "SET f 1.5 KEEPTTL",
                        "SADD s a",
                        "SREM s a",
                        "DEL k");
    }

    @Test
    void severalEffectsOfOneRequestAreOneTransaction() {
        run(session, "MULTI", "INCR a", "GET a", "EXEC", "MULTI", "INCR a", "INCR b", "EXEC");
        assertThat(effects).containsExactly("SELECT 0", "INCR a", "MULTI", "INCR a", "INCR b", "EXEC");
    }

    @Test
    void aServedWaiterFollowsThePushAsAPlainPop() {
        run(engine.sessions().open(Link.NONE, Origin.NETWORK), "BRPOP q 0");
        run(session, "LPUSH q job");
        assertThat(effects).containsExactly("SELECT 0", "LPUSH q job", "RPOP q");
    }

    @Test
    void aBugInACommandGivesOneWholeErrorAndTheNextCommandRuns() {
        engine.commands().add("broken", 1, "Fails halfway through its reply").run((client, args, reply) -> {
            reply.array(2);
            throw new IllegalStateException("a bug");
        });
        assertThat(run(session, "BROKEN", "INCR n"))
                .isEqualTo("-ERR internal error in 'broken', see the server's log\r\n:1\r\n");
    }

    @Test
    void theServersOwnWorkOutlivesALackOfMemory() {
        int[] slices = {0};
        engine.scheduler().post(() -> {
            throw new OutOfMemoryError();
        });
        engine.scheduler().start(stopAt -> {
            if (++slices[0] == 1) {
                throw new OutOfMemoryError();
            }
            return false;
        });
        run(session, "SET a 1 PX 1", "SET b 1 PX 1");
        clock.advance(Duration.ofSeconds(1));
        engine.keyspace()
                .listen(
                        new KeyListener() {
                            @Override
                            public void modified(int database, Bytes key) {
                                engine.keyspace().listen(this, false);
                                throw new OutOfMemoryError();
                            }
                        },
                        true);
        await("the work to be done", () -> {
            engine.runDue(System.nanoTime());
            return slices[0] == 2 && engine.keyspace().database(0).size() == 0;
        });
    }

    @Test
    void aWriteThatFindsNoRoomForItsReplyIsNoticed() {
        engine.commands()
                .add("careless", 1, "Answers at length")
                .flags(Flag.WRITE)
                .run((client, args, reply) -> {
                    client.keyspace().countChange();
                    reply.bulk("x".repeat(100));
                });
        assertThatThrownBy(() -> run(session, "CARELESS")).hasMessageContaining("without requireRoom");
    }

    @Test
    void noWriteRunsWithoutRoomForAShortReply() {
        session.output().softLimit(64);
        assertThat(run(session, "INCR n")).startsWith("-OOM");
        assertThat(effects).isEmpty();
    }

    @Test
    void aTransactionWhoseRepliesCostTheConnectionIsStillWhole() {
        run(session, "RPUSH q job", "SET k " + "v".repeat(20));
        effects.clear();
        session.output().softLimit(3000);
        run(session, "MULTI", "GET k\n".repeat(150) + "INCR moved", "LMOVE q done LEFT LEFT", "EXEC");
        assertThat(session.output().isAbandoned()).isTrue();
        assertThat(effects).containsExactly("MULTI", "INCR moved", "LMOVE q done LEFT LEFT", "EXEC");
    }

    @ParameterizedTest
    @CsvSource({
        "SADD k m#, SREM k m1 m2 m3 m4, SREM k m1 m2",
        "HSET k m# v, HDEL k m1 m2 m3 m4, HDEL k m1 m2",
        "HSET k m# v, HGETDEL k FIELDS 4 m1 m2 m3 m4, HDEL k m1 m2"
    })
    void aRemovalThatTheHeapStopsJournalsWhatItRemoved(String filler, String removal, String journalled) {
        IntStream.range(0, 600).forEach(i -> run(session, filler.replace("#", "" + i)));
        effects.clear();
        int[] removals = {0};
        ((LargeTable) session.db().largeValueAt(Bytes.of("k"))).members().beginSnapshot(member -> {
            if (++removals[0] == 3) {
                throw new OutOfMemoryError();
            }
        });
        assertThat(run(session, removal)).startsWith("-OOM");
        assertThat(effects).containsExactly(journalled);
    }

    @Test
    void claimingManyEntriesAllocatesInProportion() {
        IntStream.rangeClosed(1, 20_000).forEach(i -> run(session, "XADD s " + i + " f v"));
        run(session, "XGROUP CREATE s g 0", "XREADGROUP GROUP g a STREAMS s >");
        var threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        engine.journal().trim();
        engine.journal().trim();
        byte[] claim = "XAUTOCLAIM s g b 0 0 COUNT 20000 JUSTID\n".getBytes(UTF_8);
        long before = threads.getCurrentThreadAllocatedBytes();
        runner.run(session, claim, 0, claim.length);
        assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(20_000 * 5000L);
        assertThat(run(session, "XPENDING s g")).endsWith("$1\r\nb\r\n$5\r\n20000\r\n");
    }
}
