/** A server for each JUnit test: see {@link dev.cinnabar.junit.CinnabarExtension}. */
@NullMarked
package dev.cinnabar.junit;

import org.jspecify.annotations.NullMarked;
