/** Spring's cache interface and the cache annotations, on the toolkit's cache. */
@NullMarked
package dev.cinnabar.spring.internal.cache;

import org.jspecify.annotations.NullMarked;
