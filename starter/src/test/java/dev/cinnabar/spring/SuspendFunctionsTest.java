package dev.cinnabar.spring;

import static dev.cinnabar.spring.Apps.PATIENCE;
import static dev.cinnabar.testing.Polling.await;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.toolkit.idempotent.InProgressException;
import dev.cinnabar.toolkit.lock.Locks;
import java.lang.invoke.MethodHandles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jetbrains.kotlin.cli.common.ExitCode;
import org.jetbrains.kotlin.cli.jvm.K2JVMCompiler;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.context.ConfigurableApplicationContext;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;

/** The annotations on the functions of Payments.kt, as the Kotlin compiler makes them. */
public class SuspendFunctionsTest {
    private static CinnabarServer server;
    private static ConfigurableApplicationContext app;
    private static Calls calls;

    public interface Calls {
        Mono<Object> pay(String id, CompletableFuture<?> bank);

        Mono<List<Object>> others(String id);

        Mono<Integer> nest(int depth);

        Mono<Integer> find(String id, CompletableFuture<?> bank);

        Mono<List<Integer>> findAll(List<String> ids);

        Mono<Object> change(String id);
    }

    @BeforeAll
    static void start(@TempDir Path classes) throws Exception {
        String source = Path.of(
                        SuspendFunctionsTest.class.getResource("Payments.kt").toURI())
                .toString();
        String classPath = System.getProperty("java.class.path");
        assertThat(new K2JVMCompiler()
                        .exec(
                                System.err,
                                "-no-stdlib",
                                "-jvm-target",
                                "17",
                                "-cp",
                                classPath,
                                "-d",
                                classes.toString(),
                                source))
                .isEqualTo(ExitCode.OK);
        try (Stream<Path> files = Files.list(classes.resolve("dev/cinnabar/spring"))) {
            for (Path file : files.toList()) {
                MethodHandles.lookup().defineClass(Files.readAllBytes(file));
            }
        }
        server = CinnabarServer.start();
        app = Apps.start(
                server.port(),
                List.of(
                        Class.forName("dev.cinnabar.spring.Payments"),
                        Class.forName("dev.cinnabar.spring.PaymentCalls")),
                "cinnabar.cache.defaults.load-lease=5m");
        calls = app.getBean(Calls.class);
    }

    @AfterAll
    static void stop() {
        app.close();
        server.close();
    }

    private static boolean isFree(String lock) {
        var hold = app.getBean(Locks.class).lock(lock).tryAcquire();
        hold.ifPresent(taken -> taken.close());
        return hold.isPresent();
    }

    @Test
    void theGuardsLastWhileTheFunctionIsSuspended() {
        CompletableFuture<String> bank = new CompletableFuture<>();
        CompletableFuture<Object> first = calls.pay("a", bank).toFuture();
        await().atMost(PATIENCE).until(() -> bank.getNumberOfDependents() > 0);
        assertThat(isFree("payment:a")).isFalse();
        assertThatThrownBy(() -> calls.pay("a", bank).block(PATIENCE)).isInstanceOf(InProgressException.class);
        bank.complete("paid");
        Object number = first.join();
        assertThat(isFree("payment:a")).isTrue();
        assertThat(calls.pay("a", bank).block(PATIENCE)).isEqualTo(number);
        assertThat(calls.pay("a", bank).block(PATIENCE)).isEqualTo(number);
        assertThatThrownBy(() -> calls.pay("a", bank).block(PATIENCE)).isInstanceOf(RateLimitExceededException.class);
    }

    @Test
    void cancellingTheCoroutineFreesTheLockAndTheKey() {
        CompletableFuture<String> bank = new CompletableFuture<>();
        Disposable first = calls.pay("b", bank).subscribe();
        await().atMost(PATIENCE).until(() -> bank.getNumberOfDependents() > 0);
        first.dispose();
        await().atMost(PATIENCE).until(() -> bank.isCancelled() && isFree("payment:b"));
        assertThat(calls.pay("b", completedFuture("")).retry(2).block(PATIENCE)).isNotNull();
    }

    @Test
    void numbersFlowsAndUnitAreRemembered() {
        List<Object> first = calls.others("c").block(PATIENCE);
        assertThat(calls.others("c").block(PATIENCE)).isEqualTo(first);
        assertThat(calls.others("d").block(PATIENCE).get(0)).isEqualTo((int) first.get(0) + 4);
    }

    @Test
    void aLockIsReentrantWithinACoroutine() {
        assertThat(calls.nest(3).block(PATIENCE)).isEqualTo(3);
        await().atMost(PATIENCE).until(() -> isFree("nested"));
    }

    @Test
    void aCachedFunctionLoadsOnceAndFreesItsLeaseWhenCancelled() {
        CompletableFuture<String> bank = new CompletableFuture<>();
        Disposable leader = calls.find("e", bank).subscribe();
        await().atMost(PATIENCE).until(() -> bank.getNumberOfDependents() > 0);
        // More than the dispatcher has threads.
        var waiters = Stream.generate(() -> calls.find("e", completedFuture("")).toFuture())
                .limit(200)
                .toList();
        leader.dispose();
        Integer number = waiters.get(0).join();
        assertThat(waiters.stream().map(CompletableFuture::join)).containsOnly(number);
        assertThat(calls.findAll(List.of("f", "e")).block(PATIENCE)).containsExactly(-1, number);
        assertThat(calls.find("f", bank).block(PATIENCE)).isEqualTo(-1);
        calls.change("e").block(PATIENCE);
        assertThat(calls.find("e", completedFuture("")).block(PATIENCE)).isGreaterThan(number);
        assertThat(calls.find("none", completedFuture("")).block(PATIENCE)).isNull();
        assertThat(calls.find("none", bank).block(PATIENCE)).isNull();
    }

    @Test
    void anEvictionDuringASuspendedLoadWins() {
        CompletableFuture<String> bank = new CompletableFuture<>();
        var old = calls.find("g", bank).toFuture();
        await().atMost(PATIENCE).until(() -> bank.getNumberOfDependents() > 0);
        calls.change("g").block(PATIENCE);
        bank.complete("");
        Integer number = old.join();
        assertThat(calls.find("g", bank).block(PATIENCE)).isGreaterThan(number);
    }
}
