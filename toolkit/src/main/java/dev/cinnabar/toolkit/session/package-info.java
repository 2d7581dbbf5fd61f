/** Login sessions. */
@NullMarked
package dev.cinnabar.toolkit.session;

import org.jspecify.annotations.NullMarked;
