package dev.cinnabar.toolkit.internal;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.CinnabarException;
import dev.cinnabar.toolkit.Codecs;
import dev.cinnabar.toolkit.Health;
import dev.cinnabar.toolkit.NotConfirmedException;
import dev.cinnabar.toolkit.NotSentException;
import dev.cinnabar.toolkit.OutcomeUnknownException;
import dev.cinnabar.toolkit.ServerErrorException;
import dev.cinnabar.toolkit.internal.async.AsyncRunner;
import dev.cinnabar.toolkit.internal.async.Lazy;
import dev.cinnabar.toolkit.internal.async.Threads;
import dev.cinnabar.toolkit.internal.base.Registration;
import dev.cinnabar.toolkit.internal.connection.BlockingRunner;
import dev.cinnabar.toolkit.internal.connection.Call;
import dev.cinnabar.toolkit.internal.connection.CallTracker;
import dev.cinnabar.toolkit.internal.connection.EvictionGuard;
import dev.cinnabar.toolkit.internal.connection.Link;
import dev.cinnabar.toolkit.internal.connection.Node;
import dev.cinnabar.toolkit.internal.connection.PrimaryChange;
import dev.cinnabar.toolkit.internal.connection.Router;
import dev.cinnabar.toolkit.internal.connection.Settings;
import dev.cinnabar.toolkit.internal.connection.Subscription;
import dev.cinnabar.toolkit.internal.key.Key;
import dev.cinnabar.toolkit.internal.key.KeySpace;
import dev.cinnabar.toolkit.internal.metrics.Metrics;
import dev.cinnabar.toolkit.internal.protocol.Reply;
import dev.cinnabar.toolkit.internal.protocol.Request;
import dev.cinnabar.toolkit.internal.protocol.Script;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A recipe's access to Redis. Instances are immutable views of one client.
 *
 * <p><b>Arguments</b> are byte[] (not copied), String, Number or {@link Key}; arrays and collections of them are
 * flattened. All keys of a call must share a slot. Blocking commands, MULTI and SELECT would harm the shared connection.
 *
 * <p><b>Failures</b> are {@link NotSentException}, {@link OutcomeUnknownException} or {@link ServerErrorException}.
 * Every call ends by its deadline and is executed at most once. An interrupt does not cut a call short, and the flag
 * survives. Calls that overlap usually run in the order given, but a redirection or reconnection can reorder them.
 *
 * <p><b>Futures</b> complete on the I/O thread, or on the one that {@linkplain #await(Supplier) awaits} them: continue on {@link #workers()} to block or to run users' code.
 *
 * <p>What a recipe uses for each need:
 *
 * <ul>
 *   <li>A plain command, or a batch: {@code call}; {@code callAsync} or {@code evalAsync} inside
 *       {@code Redis.await(() -> ...)}, which sends them in one write
 *   <li>A blocking and a non-blocking form: Write it once as a {@code Lazy}; run it with {@code await()} or
 *       {@code redis.start}
 *   <li>A write that may be repeated after an unknown outcome: {@code newRequestId()}, remembered by the script
 *   <li>Keys that must not be evicted: {@code refusingEviction}, with {@code true} if any of them expires
 *   <li>Confirmation by replicas: {@code evalConfirmed}
 *   <li>The date, or the time of a lease: {@code clock()}, {@code nanoTime()}
 *   <li>A read that tolerates lag: {@code lagTolerant()}
 *   <li>To distrust data after a failover: {@code Redis.PRIMARY_TERM} as an argument, and {@code onPrimaryChange}
 *   <li>Notifications: {@code subscribe} or {@code subscribeOnEveryShard}, on {@code KeySpace.channel(key)}
 *   <li>Timers, and work that blocks: {@code scheduler()}, {@code workers()}
 *   <li>State per client, and stopping with it: {@code shared}, {@code onClose}; {@code addWorkSource} for what runs
 *       users' handlers
 *   <li>Values and meters: {@code codecs()}, {@code metrics()}; {@code metrics().scope()} for meters that go with a
 *       name
 * </ul>
 */
public final class Redis {
    /**
     * An argument that is replaced, as the command is written, with 12 characters that name the receiving primary's
     * history. All clients agree on it, and it changes at a failover or restart. Data that is stamped with another term may
     * have missed a write.
     */
    public static final Object PRIMARY_TERM = Request.TERM;

    private static final Request TIME = Request.of("TIME");
    private static final Script MARK = Script.beside(Redis.class, "mark.lua");
    private static final long SWEEP_NANOS = Duration.ofSeconds(1).toNanos();

    private final Router router;
    private final Lifecycle lifecycle;
    private final Call.Route route;
    private final @Nullable EvictionGuard guard;
    private final long timeoutNanos;

    private Redis(
            Router router, Lifecycle lifecycle, Call.Route route, @Nullable EvictionGuard guard, long timeoutNanos) {
        this.router = router;
        this.lifecycle = lifecycle;
        this.route = route;
        this.guard = guard;
        this.timeoutNanos = timeoutNanos;
    }

    public static Redis connect(Settings settings) {
        return connect(settings, new Metrics());
    }

    /** A client of other servers, which counts in this one's meters and is closed with it. */
    public Redis connectAlso(Settings settings) {
        Redis other = connect(settings, router.metrics);
        onClose(other::close);
        return other;
    }

    private static Redis connect(Settings settings, Metrics metrics) {
        Router router = new Router(settings, metrics);
        try {
            router.start();
        } catch (RuntimeException e) {
            router.close();
            throw e;
        }
        Redis redis = new Redis(
                router,
                new Lifecycle(),
                Call.Route.PRIMARY,
                null,
                settings.timeout().toNanos());
        BackgroundTask sweep =
                new BackgroundTask(redis, "delete expired keys", new DeadlineSweep(redis, router.deadlines));
        router.threads.controlEvery(SWEEP_NANOS, () -> {
            if (router.deadlines.needSweeping()) {
                sweep.runSoon();
            }
        });
        return redis;
    }

    /**
     * A view for read-only commands and scripts, which go to a replica if the user asked for that. There a key can
     * outlast its stored deadline, until it is swept.
     */
    public Redis lagTolerant() {
        if (!router.settings.readFromReplicas()) {
            return this;
        }
        return new Redis(router, lifecycle, Call.Route.REPLICA, guard, timeoutNanos).withExpiringKeys(false);
    }

    /** A view with another deadline. A connection that is silent for the client's heartbeat plus timeout still ends. */
    public Redis withTimeout(Duration timeout) {
        return new Redis(router, lifecycle, route, guard, timeout.toNanos());
    }

    /**
     * A view for keys that must not be evicted. It refuses the {@code allkeys-*} policies, unless the user allows them:
     * it throws a {@link CinnabarException} now if such a server is known, and its calls do if one turns up later.
     *
     * @param recipe for the message, such as "locks"
     * @param keysExpire whether any of the keys expires. Under the {@code volatile-*} policies such keys get {@code
     *     Deadlines} in place of TTLs, so every use of them must go through this view, and set a TTL only by a script's
     *     SET, PEXPIRE or PEXPIREAT.
     */
    public Redis refusingEviction(String recipe, boolean keysExpire) {

        EvictionGuard strict = new EvictionGuard(recipe, keysExpire);
        for (Node primary : router.slotMap().primaries) {
            Link link = primary.main.link();
            CinnabarException unsafe = link == null ? null : strict.check(link, router.settings);
            if (unsafe != null) {
                throw unsafe;
            }
        }
        router.healthCheck.watch(strict);
        return new Redis(router, lifecycle, route, strict, timeoutNanos);
    }

    /** For a recipe that {@linkplain #refusingEviction refuses eviction} and has expiring keys in only some calls. */
    public Redis withExpiringKeys(boolean keysExpire) {
        return guard == null || guard.keysExpire() == keysExpire
                ? this
                : new Redis(router, lifecycle, route, new EvictionGuard(guard.recipe(), keysExpire), timeoutNanos);
    }

    /** The names for one kind of recipe, such as "lock". */
    public KeySpace keys(String kind) {
        return router.settings.keys(kind);
    }

    public Reply eval(Script script, Key key, Object... args) {
        return eval(script, List.of(key), args);
    }

    public Reply eval(Script script, List<Key> keys, Object... args) {
        return run(newCall(Request.script(script, keys, args), keys.get(0), route));
    }

    public CompletableFuture<Reply> evalAsync(Script script, Key key, Object... args) {
        return evalAsync(script, List.of(key), args);
    }

    public CompletableFuture<Reply> evalAsync(Script script, List<Key> keys, Object... args) {
        return start(newCall(Request.script(script, keys, args), keys.get(0), route));
    }

    /** The blocking form of {@link #evalConfirmedAsync}. */
    public Reply evalConfirmed(
            Confirmation confirmation,
            Predicate<Reply> needsConfirming,
            Script script,
            List<Key> keys,
            Object... args) {
        return confirmation.replicas() == 0
                ? eval(script, keys, args)
                : await(() -> evalConfirmedAsync(confirmation, needsConfirming, script, keys, args));
    }

    /**
     * Runs a script and, if its reply needs that, waits until the replicas have everything that the script wrote or saw.
     * With too few it fails with {@link NotConfirmedException}. The wait is capped at the client's timeout.
     */
    public CompletableFuture<Reply> evalConfirmedAsync(
            Confirmation confirmation,
            Predicate<Reply> needsConfirming,
            Script script,
            List<Key> keys,
            Object... args) {
        if (confirmation.replicas() == 0) {
            return evalAsync(script, keys, args);
        }
        Call write = start(newCall(Request.script(script, keys, args), keys.get(0), Call.Route.CONFIRMING));
        return write.thenCompose(reply -> needsConfirming.test(reply)
                ? confirm(confirmation, requireNonNull(write.sentOn), keys.get(0))
                        .thenApply(confirmed -> reply)
                : CompletableFuture.completedFuture(reply));
    }

    private CompletableFuture<Reply> confirm(Confirmation confirmation, Link link, Key key) {
        // WAIT covers only this connection's writes, and the repeat of a request writes nothing.
        var unused = link.ask(Request.script(MARK, List.of(key.child("confirm")), new Object[0]));
        long waitMillis = Math.min(
                confirmation.patience().toMillis(), router.settings.timeout().toMillis());
        Call wait = router.direct(
                Request.of("WAIT", confirmation.replicas(), waitMillis),
                timeout().plusMillis(waitMillis));
        link.send(wait);
        return wait.handle((count, failure) -> {
            int confirmed = failure == null ? count.asInt() : 0;
            if (confirmed < confirmation.replicas()) {
                throw new NotConfirmedException(confirmed, confirmation.replicas(), failure);
            }
            return count;
        });
    }

    /** Runs {@code command key args...}. PUBLISH goes this way too. */
    public Reply call(String command, Key key, Object... args) {
        return run(newCall(Request.command(command, key, args), key, route));
    }

    public CompletableFuture<Reply> callAsync(String command, Key key, Object... args) {
        return start(newCall(Request.command(command, key, args), key, route));
    }

    /** The time in milliseconds on the server that has the key, rounded down as a script's {@code clock()} is. */
    public CompletableFuture<Long> serverMillisAsync(Key key) {
        return start(newCall(TIME, key, route))
                .thenApply(time -> time.get(0).asLong() * 1000 + time.get(1).asLong() / 1000);
    }

    /** A reply, and the {@link #PRIMARY_TERM} of the server that gave it. The term's bytes must not be changed. */
    @SuppressWarnings("ArrayRecordComponent") // It is never compared, and a copy would cost every cache hit.
    public record InTerm(Reply reply, byte[] term) {}

    /** As {@link #call}, for a plain command that reads data stamped with a term. */
    public InTerm callInTerm(String command, Key key, Object... args) {
        Call call = newCall(Request.command(command, key, args), key, route);
        return inTerm(call, run(call));
    }

    public CompletableFuture<InTerm> callInTermAsync(String command, Key key, Object... args) {
        Call call = start(newCall(Request.command(command, key, args), key, route));
        return call.thenApply(reply -> inTerm(call, reply));
    }

    private static InTerm inTerm(Call answered, Reply reply) {
        return new InTerm(reply, requireNonNull(answered.sentOn).term());
    }

    /**
     * Runs an asynchronous operation and waits for it, as fast as a blocking call. The calls that it starts leave in one
     * write when it returns, and this thread reads their replies and runs what depends on them. So the operation must not
     * wait for its own futures, except by {@code await}.
     */
    public static <T> T await(Supplier<? extends CompletableFuture<T>> operation) {
        Threads.requireMayBlock();
        return CallTracker.join(BlockingRunner.run(operation));
    }

    /** As {@link #await(Supplier)}, for several outcomes. It returns them once all are done, whether or not they failed. */
    public static <T> List<CompletableFuture<T>> awaitEach(Supplier<List<CompletableFuture<T>>> operation) {
        return await(() -> whenAllDone(operation.get()));
    }

    /** Gives the futures back once all are done, whether or not they failed. */
    public static <T> CompletableFuture<List<CompletableFuture<T>>> whenAllDone(List<CompletableFuture<T>> outcomes) {
        return CompletableFuture.allOf(outcomes.toArray(CompletableFuture<?>[]::new))
                .handle((done, failure) -> outcomes);
    }

    /** Waits, through interrupts, for a future that is made of this class's futures. It throws their exceptions unwrapped. */
    public static <T> T await(CompletableFuture<T> future) {
        return await(() -> future);
    }

    /** A step made of this class's futures, which ends by their deadlines. See {@link #await(Supplier)}. */
    public static <T> Lazy<T> lazily(Supplier<? extends CompletableFuture<T>> calls) {
        return Lazy.step(() -> await(calls), calls);
    }

    public Lazy<Reply> evalLazily(Script script, List<Key> keys, Object... args) {
        return Lazy.step(() -> eval(script, keys, args), () -> evalAsync(script, keys, args));
    }

    public Lazy<Reply> evalConfirmedLazily(
            Confirmation confirmation,
            Predicate<Reply> needsConfirming,
            Script script,
            List<Key> keys,
            Object... args) {
        return Lazy.step(
                () -> evalConfirmed(confirmation, needsConfirming, script, keys, args),
                () -> evalConfirmedAsync(confirmation, needsConfirming, script, keys, args));
    }

    /** Ends when the signal completes, in any way, or the time is up. An interrupt or a cancellation fails it. */
    public Lazy<Void> waitFor(CompletableFuture<?> signal, long nanos) {
        return router.threads.waits.waitFor(signal, nanos);
    }

    /** A {@linkplain #waitFor wait} for the time alone. */
    public Lazy<Void> pause(long nanos) {
        return nanos <= 0 ? Lazy.done() : waitFor(new CompletableFuture<>(), nanos);
    }

    /** Runs an operation without blocking. The future may be given to users: it never completes on the I/O thread. */
    public <T> CompletableFuture<T> start(Lazy<T> operation) {
        return start(operation, unwanted -> {});
    }

    /** If the user has cancelled or completed the future, the result goes to {@code undo}, which must not block. */
    public <T> CompletableFuture<T> start(Lazy<T> operation, Consumer<? super T> undo) {
        return AsyncRunner.start(operation, router.threads::callback, undo);
    }

    private Call newCall(Request request, Key key, Call.Route via) {
        return new Call(router.calls, request, key, via, guard, timeoutNanos);
    }

    private Reply run(Call call) {
        Threads.requireMayBlock();
        router.send(call.attach());
        call.awaitOutcome();
        return CallTracker.join(call);
    }

    private Call start(Call call) {
        router.send(call.attach());
        if (!BlockingRunner.adopt(call)) {
            call.detach();
        }
        return call;
    }

    /** Subscribes in the background on the primary of the channel's slot, and again after every fault. */
    public Subscription subscribe(Key channel, Subscription.Listener listener) {
        return router.pubSub.add(channel, false, listener);
    }

    /**
     * For a channel that scripts on any shard publish to. A Cluster's bus can lose messages unnoticed, so this listens on
     * every primary, is live only while all are heard, and gets each message up to once per primary.
     */
    public Subscription subscribeOnEveryShard(Key channel, Subscription.Listener listener) {
        return router.pubSub.add(channel, true, listener);
    }

    /** Tells the listener, on a thread where it may block, soon after a failover, a restart or a slot's move. */
    public Registration onPrimaryChange(Consumer<PrimaryChange> listener) {
        router.primaryWatch.listeners.add(listener);
        return () -> router.primaryWatch.listeners.remove(listener);
    }

    /** Closes the resource when the client closes, newest first, while Redis and the executors still work. */
    public Registration onClose(AutoCloseable resource) {
        return lifecycle.onClose(resource);
    }

    /** Has the source stopped, and its handlers awaited, before anything else of the client is closed. */
    public Registration addWorkSource(WorkSource source) {
        return lifecycle.addWorkSource(source);
    }

    /** The first step of closing, which does not block. Running handlers are interrupted after the limit at the latest. */
    public void stopWorkSources(Duration limit) {
        lifecycle.stopWorkSources(limit);
    }

    public boolean isStopping() {
        return lifecycle.isStopping();
    }

    /** The second step of closing, after {@link #stopWorkSources}. */
    public void awaitHandlers() {
        lifecycle.awaitHandlers();
    }

    /** The client's one instance of {@code type}, made on first use. */
    public <T> T shared(Class<T> type, Supplier<T> factory) {
        return lifecycle.shared(type, factory);
    }

    /** One thread for all recipes' timers. Tasks must not block: make asynchronous calls, or go to {@link #workers()}. */
    public ScheduledExecutorService scheduler() {
        return router.threads.scheduler;
    }

    /** Threads for work that blocks. It has no queue, and rejects a task when 512 are running or the client is closed. */
    public ExecutorService workers() {
        return router.threads.workers;
    }

    /** 16 random characters that name this client. */
    public String clientId() {
        return lifecycle.clientId;
    }

    /** An id that no other request of any client has. It can be guessed, so it is no secret. */
    public String newRequestId() {
        return lifecycle.clientId + '.' + lifecycle.sequence.incrementAndGet();
    }

    public Metrics metrics() {
        return router.metrics;
    }

    public Codecs codecs() {
        return router.settings.codecs();
    }

    /** The application's time, for dates. Tests may replace it. */
    public InstantSource clock() {
        return router.settings.clock();
    }

    public boolean hasSystemClock() {
        return clock().equals(InstantSource.system());
    }

    /**
     * As {@link System#nanoTime}, for lifetimes and leases. It follows a clock that was replaced, and may then stand
     * still, so waits and the deadlines of calls do not use it.
     */
    public long nanoTime() {
        if (hasSystemClock()) {
            return System.nanoTime();
        }
        Instant now = clock().instant();
        return now.getEpochSecond() * 1_000_000_000 + now.getNano();
    }

    public Duration timeout() {
        return Duration.ofNanos(timeoutNanos);
    }

    public Duration heartbeat() {
        return router.settings.heartbeat();
    }

    /** Whether keys of different slots must go in different calls. It is true until a server has said otherwise. */
    public boolean isSharded() {
        Health.Mode mode = router.slotMap().mode;
        return mode == Health.Mode.CLUSTER || mode == Health.Mode.UNKNOWN || router.shardedBehindProxy;
    }

    public Health health() {
        return router.health();
    }

    public boolean isClosed() {
        return router.isClosed();
    }

    /** Closes the client, with all its views. */
    public void close() {
        if (lifecycle.end()) {
            router.close();
            router.metrics.close();
        }
    }
}
