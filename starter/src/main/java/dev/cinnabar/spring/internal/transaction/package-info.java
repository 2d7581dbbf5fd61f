/**
 * What the starter knows of the thread's transaction and persistence context, and the cache writes that wait for the commit.
 */
@NullMarked
package dev.cinnabar.spring.internal.transaction;

import org.jspecify.annotations.NullMarked;
