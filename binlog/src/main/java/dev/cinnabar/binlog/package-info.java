/** Invalidates caches from the binlog of MySQL or MariaDB. Start at {@link dev.cinnabar.binlog.BinlogInvalidator}. */
@NullMarked
package dev.cinnabar.binlog;

import org.jspecify.annotations.NullMarked;
