/** Sends that follow the transaction, in memory or through a table. */
@NullMarked
package dev.cinnabar.spring.internal.outbox;

import org.jspecify.annotations.NullMarked;
