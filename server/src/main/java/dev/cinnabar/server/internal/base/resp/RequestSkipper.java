package dev.cinnabar.server.internal.base.resp;

/**
 * Finds the end of a request that is too large to hold, as its bytes go by. It keeps none of them, so the client can be told
 * of the refusal and go on with its next request.
 */
public final class RequestSkipper {
    /** The result for bytes that all belong to the request. */
    public static final int INCOMPLETE = -1;

    /** The result for bytes that are not a RESP array of strings. */
    public static final int MALFORMED = -2;

    private enum Expecting {
        MARKER,
        FIRST_DIGIT,
        DIGIT,
        LINE_FEED,
        BODY,
        BODY_RETURN,
        BODY_FEED
    }

    private Expecting expecting = Expecting.MARKER;
    /** Negative until the array's header has been read. */
    private long argumentsLeft = -1;
    /** The number in a header, and then what is left of that argument. */
    private long number;

    /** Takes the request's next bytes, from its first on, and returns the position after its last. */
    public int skip(byte[] input, int start, int limit) {
        int at = start;
        while (at < limit) {
            if (expecting == Expecting.BODY) {
                int skipped = (int) Math.min(number, (long) limit - at);
                at += skipped;
                number -= skipped;
                expecting = number == 0 ? Expecting.BODY_RETURN : Expecting.BODY;
            } else if (!accept(input[at++])) {
                return MALFORMED;
            } else if (argumentsLeft == 0) {
                return at;
            }
        }
        return INCOMPLETE;
    }

    private boolean accept(byte next) {
        switch (expecting) {
            case MARKER -> {
                expecting = Expecting.FIRST_DIGIT;
                number = 0;
                return next == (argumentsLeft < 0 ? '*' : '$');
            }
            case FIRST_DIGIT, DIGIT -> {
                if (next == '\r' && expecting == Expecting.DIGIT) {
                    expecting = Expecting.LINE_FEED;
                    return true;
                }
                expecting = Expecting.DIGIT;
                number = number * 10 + (next - '0');
                return next >= '0' && next <= '9' && number <= Integer.MAX_VALUE;
            }
            case LINE_FEED -> {
                expecting = argumentsLeft < 0 ? Expecting.MARKER : Expecting.BODY;
                argumentsLeft = argumentsLeft < 0 ? number : argumentsLeft;
                return next == '\n';
            }
            case BODY_RETURN -> {
                expecting = Expecting.BODY_FEED;
                return next == '\r';
            }
            default -> {
                expecting = Expecting.MARKER;
                argumentsLeft--;
                return next == '\n';
            }
        }
    }
}
