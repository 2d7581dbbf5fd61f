/** Work that runs once per key. Start from {@link dev.cinnabar.toolkit.idempotent.Idempotency}. */
@NullMarked
package dev.cinnabar.toolkit.idempotent;

import org.jspecify.annotations.NullMarked;
