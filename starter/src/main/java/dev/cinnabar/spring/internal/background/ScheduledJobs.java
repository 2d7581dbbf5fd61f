package dev.cinnabar.spring.internal.background;

import org.springframework.scheduling.annotation.SchedulingConfigurer;
import org.springframework.scheduling.config.ScheduledTaskRegistrar;

/** Hands the {@code @ScheduledOnce} methods to Spring's scheduler, which asks once all singletons exist. */
public final class ScheduledJobs implements SchedulingConfigurer {
    private final AnnotatedBeans annotated;

    public ScheduledJobs(AnnotatedBeans annotated) {
        this.annotated = annotated;
    }

    @Override
    public void configureTasks(ScheduledTaskRegistrar registrar) {
        annotated.jobs().forEach(job -> job.addTo(registrar));
    }
}
