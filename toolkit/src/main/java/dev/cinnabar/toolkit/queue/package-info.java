/** Work queues that deliver at least once. */
@NullMarked
package dev.cinnabar.toolkit.queue;

import org.jspecify.annotations.NullMarked;
