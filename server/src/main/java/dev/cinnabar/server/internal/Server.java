package dev.cinnabar.server.internal;

import dev.cinnabar.server.extension.Extension;
import dev.cinnabar.server.internal.base.config.Config;
import dev.cinnabar.server.internal.engine.CallerThread;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Lifecycle;
import dev.cinnabar.server.internal.feature.admin.ShutdownCommand;
import dev.cinnabar.server.internal.feature.fault.Faults;
import dev.cinnabar.server.internal.net.Dialer;
import dev.cinnabar.server.internal.net.EventLoop;
import dev.cinnabar.server.internal.net.Listeners;
import java.lang.module.ModuleDescriptor;
import java.net.InetSocketAddress;
import java.nio.channels.ByteChannel;
import java.time.InstantSource;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One server: its engine, its features, and the thread that runs them. */
public final class Server {
    private final Engine engine;
    private final EventLoop loop;
    private final Listeners listeners;
    private final CompletableFuture<@Nullable Void> started = new CompletableFuture<>();
    private final Supplier<Set<Lifecycle.ShutdownOption>> stopOptions;
    private final Thread thread;
    private final CompletableFuture<@Nullable Void> ended = new CompletableFuture<>();
    private volatile boolean failed;
    private @Nullable Faults faults;

    /** Puts a server together, lets {@code configuration} load its settings, and starts it. */
    public Server(InstantSource clock, boolean embedded, Consumer<Config> configuration) {
        this(clock, embedded, engine -> {}, configuration);
    }

    /** For a server of a test topology: {@code role} sees the engine before the features do. */
    public Server(InstantSource clock, boolean embedded, Consumer<Engine> role, Consumer<Config> configuration) {
        this(clock, embedded, role, List.of(), configuration);
    }

    /** With extensions beyond those that the server finds by itself. */
    public Server(
            InstantSource clock,
            boolean embedded,
            Consumer<Engine> role,
            List<Extension> extensions,
            Consumer<Config> configuration) {
        engine = new Engine(clock, embedded);
        loop = new EventLoop(engine);
        listeners = new Listeners(engine, loop);
        stopOptions = ShutdownCommand.optionsOnSignal(engine.config());
        try {
            role.accept(engine);
            Features.install(engine, new Dialer(engine, loop, listeners.tls()), extensions);
            configuration.accept(engine.config());
        } catch (RuntimeException | Error e) {
            engine.lifecycle().close(engine.log());
            throw e;
        }
        thread = new Thread(null, this::run, "cinnabar", CallerThread.SERVER_STACK_BYTES);
        thread.setDaemon(embedded);
        thread.start();
        try {
            started.join();
        } catch (CompletionException e) {
            awaitEnd();
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
    }

    public static String version() {
        // On the module path a package knows nothing of its jar's manifest.
        ModuleDescriptor module = Server.class.getModule().getDescriptor();
        String version = module == null
                ? Server.class.getPackage().getImplementationVersion()
                : module.rawVersion().orElse(null);
        return Objects.requireNonNullElse(version, "development");
    }

    public InetSocketAddress address() {
        return listeners.address();
    }

    /** Connects a client in this JVM. */
    public ByteChannel openChannel(Runnable onReady) {
        return listeners.openChannel(onReady);
    }

    /** Changes the injected faults. Returns false if the server has stopped. */
    public boolean changeFaults(Consumer<Faults> change) {
        return runAndWait(() -> {
            if (faults == null) {
                faults = new Faults(engine);
            }
            change.accept(faults);
        });
    }

    public void dropConnections() {
        runAndWait(() -> engine.sessions().all().forEach(engine.sessions()::close));
    }

    /** As {@link #runAndWait}. Returns false if the server has stopped. */
    public boolean runOnEngine(Consumer<Engine> task) {
        return runAndWait(() -> task.accept(engine));
    }

    /** Runs a task on the engine thread, unless the server stops first, and throws what it throws. */
    private boolean runAndWait(Runnable task) {
        CompletableFuture<Void> done = CompletableFuture.runAsync(task, engine.scheduler()::post);
        try {
            CompletableFuture.anyOf(done, ended).join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
        return done.isDone();
    }

    /** Shuts down as SHUTDOWN FORCE does, and waits for the end. */
    public void stop() {
        engine.lifecycle().requestStop();
        engine.scheduler().post(() -> {
            failed = true; // unless all the hooks succeed
            engine.lifecycle().forceShutDown(stopOptions.get());
            failed = false;
        });
        awaitEnd();
    }

    /** Waits, through interrupts, until the server has ended. Returns whether it ended in order. */
    public boolean awaitEnd() {
        boolean interrupted = false;
        while (thread.isAlive()) {
            try {
                thread.join();
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
        return !failed;
    }

    private void run() {
        try {
            engine.lifecycle().start();
            thread.setName("cinnabar-" + engine.config().shared().port.get());
            engine.log().notice("Cinnabar " + version() + " is ready to accept connections on " + listeners.describe());
            started.complete(null);
            loop.run();
            engine.log().notice("Cinnabar has shut down");
        } catch (RuntimeException | Error e) {
            failed = true;
            if (!started.completeExceptionally(e)) {
                engine.log().failure("The server has stopped", e);
            }
        } finally {
            ended.complete(null);
            engine.lifecycle().close(engine.log());
        }
    }
}
