package dev.cinnabar.spring.internal.background;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.spring.ScheduledOnce;
import dev.cinnabar.spring.internal.AsyncResults;
import dev.cinnabar.spring.internal.Expressions;
import dev.cinnabar.spring.internal.GuardedMethod;
import dev.cinnabar.spring.internal.Methods;
import dev.cinnabar.toolkit.internal.base.Arguments;
import dev.cinnabar.toolkit.job.Job;
import dev.cinnabar.toolkit.job.Jobs;
import java.lang.reflect.Method;
import java.time.Clock;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.TriggerContext;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.config.CronTask;
import org.springframework.scheduling.config.FixedDelayTask;
import org.springframework.scheduling.config.FixedRateTask;
import org.springframework.scheduling.config.ScheduledTaskRegistrar;
import org.springframework.scheduling.support.CronExpression;
import org.springframework.scheduling.support.CronTrigger;
import org.springframework.scheduling.support.ScheduledMethodRunnable;
import org.springframework.util.ReflectionUtils;

/** A method with {@link ScheduledOnce}. It is called through the bean's proxy, so that its other annotations apply. */
final class ScheduledJob {
    final String name;
    private final Object bean;
    private final Method method;
    private final Consumer<ScheduledTaskRegistrar> registration;

    ScheduledJob(ScheduledOnce settings, Object bean, GuardedMethod declared, Jobs jobs, Expressions expressions) {
        requireSchedulable(declared);
        this.bean = bean;
        method = AopUtils.selectInvocableMethod(declared.method(), bean.getClass());
        ReflectionUtils.makeAccessible(method);
        name = settings.name().isEmpty() ? declared.name() : expressions.text(settings.name());
        String cron = expressions.text(settings.cron());
        String rate = expressions.text(settings.fixedRate());
        String delay = expressions.text(settings.fixedDelay());
        String lease = expressions.text(settings.lease());
        String zone = expressions.text(settings.zone());
        String initialDelay = expressions.text(settings.initialDelay());
        if (Stream.of(cron, rate, delay).filter(given -> !given.isEmpty()).count() != 1) {
            throw new IllegalArgumentException("give one of cron, fixedRate and fixedDelay");
        }
        if (!(cron.isEmpty() ? zone : initialDelay).isEmpty()) {
            throw new IllegalArgumentException(
                    cron.isEmpty() ? "zone is only for cron" : "initialDelay is not for cron");
        }
        Job job = lease.isEmpty() ? jobs.job(name) : jobs.job(name).withLease(expressions.duration("lease", lease));
        if (cron.equals(Scheduled.CRON_DISABLED)) {
            registration = registrar -> {};
        } else if (!cron.isEmpty()) {
            ZoneId zoneId = zone.isEmpty() ? ZoneId.systemDefault() : attribute("zone", () -> ZoneId.of(zone));
            Ticks ticks = attribute("cron", () -> new Ticks(cron, zoneId));
            Consumer<Runnable> ifDue = work -> {
                Instant tick = ticks.current();
                (lease.isEmpty() ? job.withLease(Job.leaseFor(ticks.timeAfter(tick))) : job).runForTick(tick, work);
            };
            registration = registrar -> registrar.addCronTask(new CronTask(task(registrar, ifDue), ticks));
        } else {
            String which = rate.isEmpty() ? "fixedDelay" : "fixedRate";
            Duration interval = expressions.duration(which, rate + delay);
            Duration first =
                    initialDelay.isEmpty() ? Duration.ZERO : expressions.duration("initialDelay", initialDelay);
            Arguments.positiveMillis(which, interval);
            Arguments.millis("initialDelay", first);
            registration = rate.isEmpty()
                    ? registrar -> registrar.addFixedDelayTask(new FixedDelayTask(
                            task(registrar, work -> job.runAfterDelay(interval, work)), interval, first))
                    : registrar -> registrar.addFixedRateTask(
                            new FixedRateTask(task(registrar, work -> job.runAtRate(interval, work)), interval, first));
        }
    }

    private static void requireSchedulable(GuardedMethod declared) {
        Method method = declared.method();
        Methods.requireAwaitable(method, declared.owner());
        if (method.getParameterCount() > 0) {
            throw new IllegalArgumentException("it must have no parameters");
        }
        if (!AnnotatedElementUtils.findMergedRepeatableAnnotations(method, Scheduled.class)
                .isEmpty()) {
            throw new IllegalArgumentException("it also has @Scheduled, which would run it on every instance");
        }
    }

    private static <T> T attribute(String name, Supplier<T> reader) {
        try {
            return reader.get();
        } catch (IllegalArgumentException | DateTimeException e) {
            throw new IllegalArgumentException(name + ": " + e.getMessage(), e);
        }
    }

    /** Spring's own kind of task, which Actuator shows by the method's name. Only real runs of a blocking method are observed. */
    private Runnable task(ScheduledTaskRegistrar registrar, Consumer<Runnable> ifDue) {
        return new ScheduledMethodRunnable(bean, method, null, registrar::getObservationRegistry) {
            @Override
            public void run() {
                if (AsyncResults.adapterOf(method.getReturnType()) == null) {
                    ifDue.accept(super::run);
                } else { // Spring's runnable would drop the future or the publisher.
                    ifDue.accept(() -> AsyncResults.await(ReflectionUtils.invokeMethod(method, bean)));
                }
            }
        };
    }

    void addTo(ScheduledTaskRegistrar registrar) {
        registration.accept(registrar);
    }

    /**
     * A trigger that remembers the times that it planned. All instances identify a run by its planned time, however
     * late it starts.
     */
    private static final class Ticks extends CronTrigger {
        private final CronExpression expression;
        private final ZoneId zone;
        private Clock clock = Clock.systemUTC();
        private @Nullable Instant previous;
        private @Nullable Instant latest;

        Ticks(String cron, ZoneId zone) {
            super(cron, zone);
            expression = CronExpression.parse(cron);
            this.zone = zone;
        }

        @Override
        public synchronized @Nullable Instant nextExecution(TriggerContext context) {
            Instant next = super.nextExecution(context);
            if (next != null && !next.equals(latest)) {
                clock = context.getClock();
                previous = latest;
                latest = next;
            }
            return next;
        }

        /** A scheduler that gives each run a new thread may have planned the next one already. */
        synchronized Instant current() {
            Instant planned = requireNonNull(latest);
            if (previous == null) {
                return planned;
            }
            Instant halfway = previous.plus(Duration.between(previous, planned).dividedBy(2));
            return clock.instant().isBefore(halfway) ? previous : planned;
        }

        Duration timeAfter(Instant tick) {
            ZonedDateTime next = expression.next(tick.atZone(zone));
            return next == null ? Duration.ofDays(1) : Duration.between(tick, next.toInstant());
        }
    }
}
