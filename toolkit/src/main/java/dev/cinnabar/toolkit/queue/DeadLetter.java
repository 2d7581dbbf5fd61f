package dev.cinnabar.toolkit.queue;

import java.time.Instant;

/** A message that was given up on, with its bytes as they were sent. */
@SuppressWarnings("ArrayRecordComponent") // The bytes may be unreadable, and are the caller's own copy.
public record DeadLetter(String id, byte[] payload, int attempts, String reason, Instant diedAt) {}
