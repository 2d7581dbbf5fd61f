/** Locks and semaphores across processes. Start from {@link dev.cinnabar.toolkit.lock.Locks}. */
@NullMarked
package dev.cinnabar.toolkit.lock;

import org.jspecify.annotations.NullMarked;
