package dev.cinnabar.server.internal.feature.acl;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.config.Config;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.engine.Command;

/**
 * Why a request is refused.
 *
 * @param index the argument at fault; 0 if it is the command as a whole
 */
record Denial(Reason reason, int index) implements Comparable<Denial> {
    static final Denial COMMAND = new Denial(Reason.COMMAND, 0);
    static final Denial DATABASE = new Denial(Reason.DATABASE, 0);

    /** In the order of the checks. */
    enum Reason {
        AUTH,
        DATABASE,
        COMMAND,
        KEY,
        CHANNEL
    }

    /**
     * When several selectors refuse a request, picks the denial from the latest check, which is the most informative.
     */
    @Override
    public int compareTo(Denial other) {
        return reason == other.reason ? Integer.compare(index, other.index) : reason.compareTo(other.reason);
    }

    Bytes object(Command command, Args args) {
        return index == 0 ? Bytes.of(command.name()) : args.at(index);
    }

    /** For the client, who is not told which key or channel it was. */
    String message(String user, Command command) {
        return switch (reason) {
            case KEY -> "No permissions to access a key";
            case CHANNEL -> "No permissions to access a channel";
            case DATABASE -> "No permissions to access database";
            default -> "User " + user + " has no permissions to run the '" + command.name() + "' command";
        };
    }

    /** For an administrator. */
    String fullMessage(String user, Command command, Args args) {
        String opening = "User " + user + " has no permissions to access ";
        return switch (reason) {
            case KEY, CHANNEL -> opening + "the '" + args.text(index) + "' " + Config.spell(reason);
            case DATABASE -> opening + "database " + args.text(index);
            default -> message(user, command);
        };
    }

    String messageAtExec() {
        return "ACLs rules changed between the moment the transaction was accumulated and the EXEC call."
                + " This command is no longer allowed for the following reason: no permission"
                + switch (reason) {
                    case COMMAND -> " to execute the command or subcommand";
                    case KEY -> " to touch the specified keys";
                    case CHANNEL -> " to access one of the channels used as arguments";
                    default -> "";
                };
    }
}
