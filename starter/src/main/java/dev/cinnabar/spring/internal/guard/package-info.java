/**
 * Guards, which take something from Redis before a method runs: locks and rate limits, for blocking and asynchronous methods.
 */
@NullMarked
package dev.cinnabar.spring.internal.guard;

import org.jspecify.annotations.NullMarked;
