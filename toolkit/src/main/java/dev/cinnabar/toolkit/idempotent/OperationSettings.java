package dev.cinnabar.toolkit.idempotent;

import dev.cinnabar.toolkit.internal.Confirmation;

/** What an {@link Idempotency} was given. */
record OperationSettings(long retentionMillis, long leaseMillis, Confirmation confirmation) {}
