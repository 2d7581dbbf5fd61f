package dev.cinnabar.server;

import dev.cinnabar.server.internal.feature.fault.FaultRule;
import java.time.Duration;
import java.util.Locale;

/**
 * A failure for {@link CinnabarServer#inject} to cause, so that a test can see how its code copes.
 *
 * <pre>{@code
 * server.inject(Fault.error("SET", "READONLY You can't write against a read only replica."));
 * server.inject(Fault.disconnect("INCR").afterEffect().times(1)); // counted, but the client never learns it
 * }</pre>
 *
 * <p>A command is named in any letter case, as {@code GET}, {@code CONFIG} or {@code CONFIG GET}; {@code *} is every
 * command. A fault hits what clients send, not what a script calls. Unless changed, it strikes before the command takes
 * effect, and every time. Instances are immutable.
 *
 * <p>What each kind does:
 *
 * <ul>
 *   <li>{@code error}: The command does not run, and gets the error. With {@code afterEffect()} it runs, and its reply
 *       is replaced.
 *   <li>{@code delay}: It runs after the delay, or never if the client has left. With {@code afterEffect()} it runs at
 *       once, and the connection's replies are held.
 *   <li>{@code disconnect}: It does not run, and the connection closes. With {@code afterEffect()} it runs, and the
 *       connection closes without its reply.
 * </ul>
 */
public final class Fault {
    private final FaultRule rule;

    private Fault(FaultRule rule) {
        this.rule = rule;
    }

    private static Fault of(String command, FaultRule.Effect effect) {
        String name = command.strip().toLowerCase(Locale.ROOT).replaceAll("\\s+", "|");
        return new Fault(new FaultRule(name, effect, false, Long.MAX_VALUE));
    }

    /** Holds the command back for this much real time, and with it the rest of its connection. Other clients go on. */
    public static Fault delay(String command, Duration delay) {
        if (delay.isNegative()) {
            throw new IllegalArgumentException("A delay cannot be negative: " + delay);
        }
        return of(command, new FaultRule.Delay(delay));
    }

    /** Answers the command with an error, which begins with its code: {@code "ERR something broke"}. */
    public static Fault error(String command, String reply) {
        if (reply.isBlank() || reply.contains("\r") || reply.contains("\n")) {
            throw new IllegalArgumentException("An error reply is one line of text");
        }
        return of(command, new FaultRule.Failure(reply));
    }

    /** Closes the connection instead of answering the command. */
    public static Fault disconnect(String command) {
        return of(command, new FaultRule.Disconnect());
    }

    /**
     * Returns a fault that lets the command take effect, and strikes only its reply. A transaction takes effect at
     * {@code EXEC}, so name that.
     */
    public Fault afterEffect() {
        return new Fault(new FaultRule(rule.command(), rule.effect(), true, rule.times()));
    }

    /** Returns a fault that ends once it has struck {@code count} times, on whichever connections. */
    public Fault times(int count) {
        if (count < 1) {
            throw new IllegalArgumentException("A fault must strike at least once, not " + count + " times");
        }
        return new Fault(new FaultRule(rule.command(), rule.effect(), rule.afterCommand(), count));
    }

    FaultRule rule() {
        return rule;
    }
}
