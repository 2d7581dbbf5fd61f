package dev.cinnabar.toolkit.limit;

import java.time.Duration;

/**
 * A limiter's answer.
 *
 * @param allowed whether the permits were granted
 * @param remaining the permits that are left after this decision
 * @param retryAfter zero if allowed, or else the time until the same request can succeed, if no other comes first
 * @param degraded true if Redis was down and {@link WhenDown} decided; {@code remaining} is then 0
 */
public record Decision(boolean allowed, long remaining, Duration retryAfter, boolean degraded) {}
