/** Cluster mode for tests: the nodes read one shared slot map, so there is no gossip. */
@NullMarked
package dev.cinnabar.server.internal.topology.cluster;

import org.jspecify.annotations.NullMarked;
