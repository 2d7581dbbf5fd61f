package dev.cinnabar.spring.internal.background;

import dev.cinnabar.spring.QueueListeners;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.internal.Redis;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.event.ContextClosedEvent;

/**
 * Runs the queue listeners while the application is running. When it closes, they and all other workers and subscribers
 * of its clients stop taking messages together with the web server, and share Spring's time-out for that phase.
 */
public final class Listeners implements QueueListeners, SmartLifecycle, ApplicationListener<ContextClosedEvent> {
    /**
     * The phase of the web server's graceful shutdown. Spring Boot's own constant is in a different class in each
     * generation.
     */
    private static final int PHASE = DEFAULT_PHASE - 1024;

    private final ApplicationContext context;
    private final ConfigurableListableBeanFactory beans;
    private final AnnotatedBeans annotated;
    private final Duration grace;

    /** Tasks that wait for running handlers, each at most until the grace period ends. */
    private final List<Runnable> endings = new ArrayList<>();

    private volatile boolean running;

    public Listeners(ApplicationContext context, ConfigurableListableBeanFactory beans, AnnotatedBeans annotated) {
        this.context = context;
        this.beans = beans;
        this.annotated = annotated;
        grace = Binder.get(context.getEnvironment())
                .bind("spring.lifecycle.timeout-per-shutdown-phase", Duration.class)
                .orElse(Duration.ofSeconds(30));
    }

    @Override
    public synchronized void start() {
        running = true;
        for (Listener listener : annotated.listeners()) {
            listener.start(grace);
            endings.add(listener::stop);
        }
    }

    @Override
    public void pause(String queue) {
        of(queue).forEach(listener -> listener.setPaused(true));
    }

    @Override
    public void resume(String queue) {
        of(queue).forEach(listener -> listener.setPaused(false));
    }

    @Override
    public boolean isPaused(String queue) {
        return of(queue).stream().allMatch(Listener::isPaused);
    }

    private List<Listener> of(String queue) {
        List<Listener> found = annotated.listeners().stream()
                .filter(listener -> listener.queue.equals(queue))
                .toList();
        if (found.isEmpty()) {
            throw new IllegalArgumentException("No @QueueListener has the queue '" + queue + "'");
        }
        return found;
    }

    /** A context that is only stopped may be started again, so its clients are left alone until this event. */
    @Override
    public synchronized void onApplicationEvent(ContextClosedEvent event) {
        if (!event.getApplicationContext().equals(context)) {
            return;
        }
        for (String name : beans.getBeanNamesForType(Cinnabar.class, false, false)) {
            if (beans.getSingleton(name) instanceof Cinnabar cinnabar && isClosedBySpring(name)) {
                Redis client = cinnabar.internal();
                client.stopWorkSources(grace);
                endings.add(client::awaitHandlers);
            }
        }
    }

    private boolean isClosedBySpring(String name) {
        return beans.containsBeanDefinition(name)
                && !"".equals(beans.getBeanDefinition(name).getDestroyMethodName());
    }

    @Override
    public void stop(Runnable callback) {
        var unused = beginStopping().whenComplete((done, failure) -> callback.run());
    }

    @Override
    public void stop() {
        beginStopping().join();
    }

    private synchronized CompletableFuture<Void> beginStopping() {
        running = false;
        CompletableFuture<?>[] all = endings.stream()
                .map(ending ->
                        CompletableFuture.runAsync(ending, task -> new Thread(task, "cinnabar-listener-stop").start()))
                .toArray(CompletableFuture<?>[]::new);
        endings.clear();
        return CompletableFuture.allOf(all);
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    @Override
    public int getPhase() {
        return PHASE;
    }
}
