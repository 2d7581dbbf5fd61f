/** Settings, and the file and command-line syntax that sets them. Each feature declares its own settings. */
@NullMarked
package dev.cinnabar.server.internal.base.config;

import org.jspecify.annotations.NullMarked;
