/**
 * Leaderboards.
 *
 * <p>{@code board:{<name>}[:first-come][:day:<date>|:week:<first date>]} is a sorted set of negated scores. On a
 * first-come board a member is a 16-digit serial number and then the name, and the hash {@code :serials} maps
 * {@code =<name>} to that number. Request ids are expiring strings under {@code :request:}, {@code :day-request:} or
 * {@code :week-request:}.
 */
@NullMarked
package dev.cinnabar.toolkit.board;

import org.jspecify.annotations.NullMarked;
