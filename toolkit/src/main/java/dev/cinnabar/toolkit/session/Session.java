package dev.cinnabar.toolkit.session;

import java.time.Instant;

/**
 * A live login.
 *
 * @param id names it in a list of the user's devices; it cannot be used as a token
 */
public record Session<T>(String id, String user, T data, Instant startedAt, Instant expiresAt) {}
