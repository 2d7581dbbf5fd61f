package dev.cinnabar.server.internal.feature.fault;

import dev.cinnabar.server.internal.engine.Command;
import java.time.Duration;

/**
 * One injected failure.
 *
 * @param command in lower case: a command, a {@code command|subcommand}, or {@code *}
 * @param times how many requests it hits
 */
public record FaultRule(String command, Effect effect, boolean afterCommand, long times) {
    /** What happens to a request. */
    public sealed interface Effect {}

    /** It waits. */
    public record Delay(Duration duration) implements Effect {}

    /** It is answered with an error. */
    public record Failure(String reply) implements Effect {}

    /** Its connection closes with no answer. */
    public record Disconnect() implements Effect {}

    boolean matches(Command candidate) {
        Command parent = candidate.parent();
        return command.equals("*")
                || command.equals(candidate.name())
                || (parent != null && command.equals(parent.name()));
    }
}
