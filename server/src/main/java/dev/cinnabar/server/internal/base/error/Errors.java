package dev.cinnabar.server.internal.base.error;

/** The errors that several commands share. An error of one command stands beside its check. */
public final class Errors {
    public static final CommandException SYNTAX = unsupported("syntax error");
    public static final CommandException WRONG_TYPE =
            new CommandException("WRONGTYPE Operation against a key holding the wrong kind of value");
    public static final CommandException NOT_AN_INTEGER = of("value is not an integer or out of range");
    public static final CommandException NOT_A_FLOAT = of("value is not a valid float");
    public static final CommandException NOT_POSITIVE = of("value is out of range, must be positive");
    public static final CommandException OUT_OF_RANGE = of("value is out of range");
    public static final CommandException OVERFLOW = of("increment or decrement would overflow");
    public static final CommandException NO_SUCH_KEY = of("no such key");
    public static final CommandException NO_SUCH_DATABASE = unsupported("DB index is out of range");
    public static final CommandException BAD_KEY_COUNT = of("numkeys should be greater than 0");
    public static final CommandException TOO_MANY_KEYS = of("Number of keys can't be greater than number of args");
    public static final CommandException NEGATIVE_LIMIT = of("LIMIT can't be negative");
    public static final CommandException STRING_TOO_LONG =
            of("string exceeds maximum allowed size (proto-max-bulk-len)");
    public static final CommandException NO_CLUSTER = of("This instance has cluster support disabled");
    public static final CommandException NO_AUTH = new CommandException("NOAUTH Authentication required.");
    public static final CommandException OUT_OF_MEMORY =
            new CommandException("OOM command not allowed when used memory > 'maxmemory'.");

    private static final String MEMORY_CODE = "OOM";
    private static final String EXEC_REFUSED = "EXECABORT Transaction discarded because of: ";

    private Errors() {}

    /** The reply to an EXEC that was refused with the error {@code reply}. */
    public static String execRefused(String reply) {
        return EXEC_REFUSED + reply.replaceFirst("^ERR ", "");
    }

    /** Whether an error reply has one of the codes by which clients route their requests. */
    public static boolean isAboutRouting(String reply) {
        return reply.matches("(MOVED|ASK|TRYAGAIN|CROSSSLOT|CLUSTERDOWN|REDIRECT) .*");
    }

    /** Whether an error reply has the code for a lack of memory. */
    public static boolean isOutOfMemory(String reply) {
        return reply.startsWith(MEMORY_CODE);
    }

    /** Whether an error reply is {@link #execRefused} for a lack of memory. */
    public static boolean isExecOutOfMemory(String reply) {
        return reply.startsWith(EXEC_REFUSED + MEMORY_CODE);
    }

    /** An error with the general code, ERR. */
    public static CommandException of(String message) {
        return new CommandException("ERR " + message);
    }

    /** As {@link #of}, for a command that may be in a log: see {@link CommandException#isUnsupported}. */
    public static CommandException unsupported(String message) {
        return new CommandException("ERR " + message, true);
    }

    public static CommandException wrongArity(String command) {
        return unsupported("wrong number of arguments for '" + command + "' command");
    }

    public static CommandException invalidExpireTime(String command) {
        return of("invalid expire time in '" + command + "' command");
    }

    public static CommandException notBetween(long min, long max) {
        return of("value is out of range, value must between " + min + " and " + max);
    }
}
