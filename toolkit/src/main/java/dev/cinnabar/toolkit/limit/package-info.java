/** Rate limiters across processes. Start from {@link dev.cinnabar.toolkit.limit.RateLimiters}. */
@NullMarked
package dev.cinnabar.toolkit.limit;

import org.jspecify.annotations.NullMarked;
