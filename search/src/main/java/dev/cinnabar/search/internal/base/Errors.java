package dev.cinnabar.search.internal.base;

import dev.cinnabar.server.extension.ErrorReply;
import dev.cinnabar.server.extension.UnsupportedRequest;

/** The module's error replies. Clients look for the wording of several, so it follows Redis. */
public final class Errors {
    private static final int LONGEST_QUOTE = 80;

    private Errors() {}

    public static ErrorReply of(String message) {
        return new ErrorReply(oneLine(message));
    }

    /** For a request that is refused whatever the indexes hold. */
    public static ErrorReply notUnderstood(String message) {
        return new UnsupportedRequest(oneLine(message));
    }

    private static String oneLine(String message) {
        return message.replace('\r', ' ').replace('\n', ' ');
    }

    /** For an option that Redis has and this server lacks. */
    public static ErrorReply unsupported(String option) {
        return notUnderstood("ERR " + option + " is not supported");
    }

    public static ErrorReply unknownArgument(String argument) {
        return notUnderstood("Unknown argument " + quote(argument));
    }

    public static ErrorReply badArgument(String option, String problem) {
        return notUnderstood("Bad arguments for " + option + ": " + problem);
    }

    public static ErrorReply syntax(String text, int offset, String problem) {
        String rest = text.substring(Math.min(offset, text.length()), Math.min(text.length(), offset + 20));
        return notUnderstood("Syntax error at offset " + offset + " near " + quote(rest) + ": " + problem);
    }

    public static ErrorReply notLoaded(String property) {
        return of("Property " + quote(property) + " not loaded nor in schema");
    }

    /** Quotes the start of a user's text, for a message. */
    public static String quote(String text) {
        return "`" + (text.length() > LONGEST_QUOTE ? text.substring(0, LONGEST_QUOTE) + "..." : text) + "`";
    }

    public static ErrorReply heapFull() {
        return of("OOM the heap has no room for the rest of the index: delete keys, drop an index, or raise -Xmx");
    }
}
