/** The methods that the starter calls itself: queue listeners and scheduled jobs. */
@NullMarked
package dev.cinnabar.spring.internal.background;

import org.jspecify.annotations.NullMarked;
