package dev.cinnabar.server.internal.base.resp;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Numbers;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Reads replies, where the server acts as a client. The static methods read what it has answered to its own commands. An
 * instance collects another server's one-line replies as their bytes arrive.
 */
public final class ReplyReader {
    private final int maxLineBytes;
    private final String tooLong;
    private final StringBuilder line = new StringBuilder();

    /** {@code tooLong} is the message for a line of more than {@code maxLineBytes}. */
    public ReplyReader(int maxLineBytes, String tooLong) {
        this.maxLineBytes = maxLineBytes;
        this.tooLong = tooLong;
    }

    /** Takes the next byte. Returns the line that it ends, with its type mark, or null if the line goes on. */
    public @Nullable String next(int value) throws IOException {
        if (value == '\n') {
            String text = line.toString().strip();
            line.setLength(0);
            return text;
        } else if (line.append((char) (value & 0xFF)).length() > maxLineBytes) {
            throw new IOException(tooLong);
        }
        return null;
    }

    /** The first error among some replies, also inside an aggregate such as EXEC's; null if there is none. */
    public static @Nullable String firstError(Bytes replies) {
        for (long at = 0; at < replies.length(); ) {
            int start = (int) at;
            int end = lineEnd(replies, start);
            if (replies.at(start) == '-') {
                return replies.slice(start + 1, end).toString();
            }
            long length = stringLength(replies, start, end);
            at = end + 2L + (length < 0 ? 0 : length + 2);
        }
        return null;
    }

    /** A view of the contents of a reply that is a bulk string; empty for any other reply. */
    public static Bytes string(Bytes reply) {
        int end = lineEnd(reply, 0);
        long length = stringLength(reply, 0, end);
        return length < 0 ? new Bytes() : reply.slice(end + 2, end + 2 + (int) length);
    }

    private static int lineEnd(Bytes replies, int start) {
        int end = start;
        while (end < replies.length() && replies.at(end) != '\r') {
            end++;
        }
        return end;
    }

    /** The length of the string that follows a header line; negative if none does. */
    private static long stringLength(Bytes replies, int start, int end) {
        return replies.at(start) == '$' || replies.at(start) == '='
                ? Numbers.parseOrSmallest(replies.array(), replies.offset() + start + 1, end - start - 1)
                : -1;
    }
}
