/** Servers of one JVM that a test arranges as primaries and replicas. */
@NullMarked
package dev.cinnabar.server.internal.topology.node;

import org.jspecify.annotations.NullMarked;
