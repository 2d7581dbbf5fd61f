package dev.cinnabar.toolkit.queue;

/**
 * One delivery of a message.
 *
 * @param id the same in every delivery, so that a handler can recognise a repeat
 * @param attempt 1 for the first delivery
 */
public record Message<T>(String id, T value, int attempt) {}
