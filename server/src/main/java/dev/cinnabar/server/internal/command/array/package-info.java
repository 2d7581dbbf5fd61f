/**
 * Arrays: strings at any of 2^64 - 1 indexes, with gaps that cost nothing.
 *
 * <p>An element takes two bytes more than its value, or four to ten among gaps.
 *
 * <p>ARGREP's expressions nest 50 deep. With their repetitions spelt out, all of a request's may come to 100,000 steps.
 */
@NullMarked
package dev.cinnabar.server.internal.command.array;

import org.jspecify.annotations.NullMarked;
