/** Client-side caching: tells clients when keys that they may have cached change. */
@NullMarked
package dev.cinnabar.server.internal.feature.tracking;

import org.jspecify.annotations.NullMarked;
