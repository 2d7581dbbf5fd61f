/** The RDB format, in which files, full syncs and DUMP carry values. */
@NullMarked
package dev.cinnabar.server.internal.rdb;

import org.jspecify.annotations.NullMarked;
