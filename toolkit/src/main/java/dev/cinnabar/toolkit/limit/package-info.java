/**
 * Rate limiters across processes. Start from {@link dev.cinnabar.toolkit.limit.RateLimiters}.
 *
 * <p>The stored keys:
 *
 * <ul>
 *   <li>{@code fixed-window:{name|subject}:<window>ms}: The permits spent. Its expiry ends the window.
 *   <li>{@code sliding-window:{name|subject}:<window>ms}: A list, oldest first. An entry is three big-endian doubles:
 *       the millisecond, and the running total (modulo 2^40) before and after it.
 *   <li>{@code token-bucket:{name|subject}:<period>ms}: Two big-endian doubles: the permits missing from the bucket,
 *       and the microsecond at which they were.
 * </ul>
 */
@NullMarked
package dev.cinnabar.toolkit.limit;

import org.jspecify.annotations.NullMarked;
