/** The guard that runs a method once for each key, and the results that it stores. */
@NullMarked
package dev.cinnabar.spring.internal.idempotency;

import org.jspecify.annotations.NullMarked;
