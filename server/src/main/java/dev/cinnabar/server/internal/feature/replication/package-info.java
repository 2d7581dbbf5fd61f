/** Both ends of Redis's replication protocol, and the commands that wait for replicas or hand over to one. */
@NullMarked
package dev.cinnabar.server.internal.feature.replication;

import org.jspecify.annotations.NullMarked;
