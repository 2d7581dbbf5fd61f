/**
 * Scheduled work that runs on one instance, and leader election. Start from {@link dev.cinnabar.toolkit.job.Jobs}.
 *
 * <p>The key {@code job:{<name>}} and its {@code :ticks} hold a job's runs, and {@code jobs:{names}} lists the jobs.
 * They do not expire.
 */
@NullMarked
package dev.cinnabar.toolkit.job;

import org.jspecify.annotations.NullMarked;
