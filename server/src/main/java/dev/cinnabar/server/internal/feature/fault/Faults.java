package dev.cinnabar.server.internal.feature.fault;

import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.engine.Command;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Flag;
import dev.cinnabar.server.internal.engine.Gate;
import dev.cinnabar.server.internal.engine.Session;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The injected faults. The gate is on only while there are some. Delays take real time, as clients' time-outs do. */
public final class Faults implements Gate {
    private static final class Active {
        final FaultRule rule;
        long left;

        Active(FaultRule rule) {
            this.rule = rule;
            left = rule.times();
        }
    }

    private final Engine engine;
    private final List<Active> rules = new ArrayList<>();

    /** The sessions whose next request has been delayed, with whether the delay is over. */
    private final Map<Session, Boolean> delayed = new HashMap<>();

    /** What ends each delay that is running. */
    private final Set<Runnable> releases = new LinkedHashSet<>();

    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor(task -> {
        Thread thread = new Thread(task, "cinnabar-faults");
        thread.setDaemon(true);
        return thread;
    });

    public Faults(Engine engine) {
        this.engine = engine;
        engine.lifecycle().onClose(timer::shutdownNow);
        engine.sessions().onClose(session -> {
            if (delayed.remove(session) != null) {
                updateGate();
            }
        });
    }

    public void add(FaultRule rule) {
        if (!rule.command().equals("*") && engine.commands().byName(rule.command()) == null) {
            throw new IllegalArgumentException("There is no command '" + rule.command() + "'");
        }
        rules.add(new Active(rule));
        updateGate();
    }

    /** Removes the rules, and ends their delays. */
    public void clear() {
        rules.clear();
        List.copyOf(releases).forEach(this::release);
        updateGate();
    }

    private void updateGate() {
        engine.admission().setGate(Stage.FAULTS, rules.isEmpty() && delayed.isEmpty() ? null : this);
    }

    @Override
    public void check(Session session, Command command, Args args, int flags) {
        if (delayed.remove(session, true)) {
            updateGate();
        } else if (delayed.containsKey(session)) {
            engine.waits().postpone(session);
        } else {
            FaultRule rule = take(command, session.transaction().isOpen() && !command.has(Flag.UNQUEUED));
            if (rule != null && rule.afterCommand()) {
                session.onNextReply(mark -> strikeAfter(session, rule.effect(), mark));
            } else if (rule != null) {
                strikeBefore(session, rule.effect());
            }
        }
    }

    /**
     * Uses up one hit of the first rule that applies. A rule that strikes after the effect skips a command that is only
     * queued.
     */
    private @Nullable FaultRule take(Command command, boolean queued) {
        for (int i = 0; i < rules.size(); i++) {
            Active active = rules.get(i);
            if (active.rule.matches(command) && !(queued && active.rule.afterCommand())) {
                if (--active.left == 0) {
                    rules.remove(i);
                    updateGate();
                }
                return active.rule;
            }
        }
        return null;
    }

    private void strikeBefore(Session session, FaultRule.Effect effect) {
        if (effect instanceof FaultRule.Failure failure) {
            throw new CommandException(failure.reply());
        }
        engine.waits().postpone(session);
        if (effect instanceof FaultRule.Delay delay) {
            delayed.put(session, false);
            updateGate();
            after(delay.duration(), () -> {
                delayed.replace(session, true);
                engine.waits().resumePostponed();
            });
        } else {
            session.closeAfterReply();
        }
    }

    private void strikeAfter(Session session, FaultRule.Effect effect, int replyStart) {
        if (effect instanceof FaultRule.Delay delay) {
            session.link().holdOutput(true);
            after(delay.duration(), () -> session.link().holdOutput(false));
            return;
        }
        session.output().rollBack(replyStart);
        if (effect instanceof FaultRule.Failure failure) {
            engine.dispatcher().error(session.output(), failure.reply());
        } else {
            session.closeAfterReply();
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Posting cannot fail.
    private void after(Duration delay, Runnable ending) {
        releases.add(ending);
        timer.schedule(
                () -> engine.scheduler().post(() -> release(ending)),
                TimeUnit.NANOSECONDS.convert(delay),
                TimeUnit.NANOSECONDS);
    }

    private void release(Runnable ending) {
        if (releases.remove(ending)) {
            ending.run();
        }
    }
}
