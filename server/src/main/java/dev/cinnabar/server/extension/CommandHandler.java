package dev.cinnabar.server.extension;

/** Runs a command whose number of arguments and permissions have been checked. */
@FunctionalInterface
public interface CommandHandler {
    /**
     * Writes exactly one value to {@code reply}, or throws {@link ErrorReply} before its first {@link Call#update}. Any other
     * exception, and a reply that is incomplete, is logged and becomes an error for the client. The append-only log and the
     * replicas then get the updated values as the handler left them.
     */
    void run(Call call, ReplyWriter reply);
}
