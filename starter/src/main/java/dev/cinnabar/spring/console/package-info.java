/**
 * The Actuator endpoint {@code cinnabar} and its page. Nothing here is API.
 *
 * <p>What each section of the page covers:
 *
 * <ul>
 *   <li>Caches, limiters: This instance's counts, with plots of the last 15 minutes. A look-up counts as a read, and an
 *       eviction reaches every instance. The most used keys are shown only with values.
 *   <li>Queues, sales: Those that this instance has used, with the figures that all instances share.
 *   <li>Locks: Holds on every instance that exposes the endpoint, also after it has crashed. Quorum locks are not
 *       listed.
 *   <li>Jobs: The last run of each, on any instance.
 *   <li>Change reader: The lag, on the instance that reads. It compares the database's clock with the application's.
 * </ul>
 *
 * <p>{@code /actuator/cinnabar} gives the overview as JSON. Below it, {@code caches}, {@code queues}, {@code locks},
 * {@code limiters}, {@code sales}, {@code jobs} and {@code readers} give 25 rows, and take {@code filter},
 * {@code offset} and {@code order=busiest}. {@code queue?name=} lists dead letters, and {@code entry?name=&key=} looks
 * up a key. The changes are {@code evict}, {@code replay}, {@code discard}, {@code replay-all}, {@code discard-all} and
 * {@code release}.
 */
@NullMarked
package dev.cinnabar.spring.console;

import org.jspecify.annotations.NullMarked;
