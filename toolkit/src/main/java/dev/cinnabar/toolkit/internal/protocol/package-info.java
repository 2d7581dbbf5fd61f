/** RESP: requests, scripts and replies. */
@NullMarked
package dev.cinnabar.toolkit.internal.protocol;

import org.jspecify.annotations.NullMarked;
