/** The client's side of Sentinel, for tests: it reports what the test has arranged. */
@NullMarked
package dev.cinnabar.server.internal.topology.sentinel;

import org.jspecify.annotations.NullMarked;
