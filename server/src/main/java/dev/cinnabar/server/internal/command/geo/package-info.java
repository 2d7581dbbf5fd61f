/** Places on the earth, kept in sorted sets whose scores are geohashes. */
@NullMarked
package dev.cinnabar.server.internal.command.geo;

import org.jspecify.annotations.NullMarked;
