package dev.cinnabar.toolkit.queue;

/** Does the work for a message or a batch. Returning acknowledges it, and throwing has it tried again. */
@FunctionalInterface
public interface Handler<M> {
    void handle(M delivery) throws Exception;
}
