package dev.cinnabar.server.internal.feature.persistence;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.RequestParser;
import dev.cinnabar.server.internal.engine.Prefetcher;
import dev.cinnabar.server.internal.storage.store.Database;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.FileChannel;
import java.util.Arrays;

/** Reads the commands in one file of the log, one at a time, and verifies its {@linkplain LogChecksum checksums}. */
final class LogReader {
    /** After this line a command that fails is to be expected: it may build on a write that a script did not log. */
    static final Bytes GAPS_NOTE = Bytes.of("#GAPS\r\n");

    private static final int BUFFER_BYTES = 256 * 1024;
    private static final int MAX_BUFFER_BYTES = Integer.MAX_VALUE - 1024;
    private static final int MAX_TAIL_PROBES = 8;

    /** Damage of a kind that a crash cannot cause. */
    static final class Damage extends Exception {
        private static final long serialVersionUID = 1;
        final long offset;

        Damage(String problem, long offset) {
            super(problem);
            this.offset = offset;
        }
    }

    /** The command that {@link #next} has read. */
    final Args args = new Args();

    private final FileChannel channel;
    private final InputStream source;
    private final long endOffset;
    private final boolean verifies;
    private final RequestParser parser = new RequestParser();
    private final LogChecksum checksum = new LogChecksum();
    private byte[] buffer = new byte[BUFFER_BYTES];
    private long bufferOffset;
    private long commandOffset;
    private long prefetchedTo;
    private long summedTo;
    private long linkOffset;
    private int at;
    private int end;
    private boolean hasGaps;

    /** {@code source} reads {@code channel}, from its position up to {@code endOffset}. */
    LogReader(FileChannel channel, InputStream source, long endOffset, boolean verifies) throws IOException {
        this.channel = channel;
        this.source = source;
        this.endOffset = endOffset;
        this.verifies = verifies;
        bufferOffset = channel.position();
        summedTo = bufferOffset;
        linkOffset = bufferOffset;
    }

    /** Returns false at the end of the file, or of its whole commands. */
    boolean next() throws IOException, Damage {
        while (true) {
            int next = at == end ? RequestParser.INCOMPLETE : parse();
            if (next == RequestParser.INCOMPLETE) {
                if (!fill()) {
                    checkTail();
                    return false;
                }
            } else if (buffer[at] == '#') {
                annotation(next);
                at = next;
            } else if (args.count() == 0) {
                throw new Damage("an empty command", offset());
            } else {
                commandOffset = offset();
                at = next;
                return true;
            }
        }
    }

    /** The offset after what has been read. */
    long offset() {
        return bufferOffset + at;
    }

    long commandOffset() {
        return commandOffset;
    }

    /** Where the bytes begin that the next checksum covers. */
    long linkOffset() {
        return linkOffset;
    }

    boolean hasGaps() {
        return hasGaps;
    }

    /** Goes back to an earlier {@link #offset}. */
    void rewind(long offset) throws IOException {
        parser.rewind();
        if (offset >= bufferOffset) {
            at = (int) (offset - bufferOffset);
        } else {
            sum();
            channel.position(offset);
            bufferOffset = offset;
            at = 0;
            end = 0;
        }
    }

    /** Warms the CPU's cache for the commands that follow. */
    void prefetch(Prefetcher prefetcher, Database database) {
        if (offset() < prefetchedTo || !database.keys().outgrowsCache()) {
            return;
        }
        int next = at;
        for (int left = Prefetcher.MAX_REQUESTS; left > 0 && next != RequestParser.INCOMPLETE && next < end; left--) {
            next = buffer[next] == '#'
                    ? endOfLine(buffer, next, end)
                    : prefetcher.addNextRequest(database, buffer, next, end);
            prefetchedTo = Math.max(prefetchedTo, bufferOffset + next);
        }
        prefetcher.prefetch();
    }

    /** The position after the annotation at {@code start}, or {@link RequestParser#INCOMPLETE}. */
    private static int endOfLine(byte[] buffer, int start, int end) {
        for (int i = start; i < end; i++) {
            if (buffer[i] == '\n') {
                return i + 1;
            }
        }
        return RequestParser.INCOMPLETE;
    }

    private int parse() throws Damage {
        if (buffer[at] == '#') {
            return endOfLine(buffer, at, end);
        } else if (buffer[at] != '*') {
            throw new Damage("expected the start of a command", offset());
        }
        try {
            return parser.parse(buffer, at, end, args);
        } catch (CommandException e) {
            throw new Damage(e.reply().replaceFirst("^ERR Protocol error: ", ""), offset());
        }
    }

    private void annotation(int next) throws Damage {
        Bytes line = new Bytes(buffer, at, next - at);
        if (!LogChecksum.resemblesLine(buffer, at, next)) {
            hasGaps |= GAPS_NOTE.equals(line);
        } else if (offset() >= summedTo) { // otherwise it was verified before a rewind
            sum();
            if (!checksum.nextLine().equals(line) && verifies) {
                throw new Damage(
                        "the bytes up to offset " + offset() + " do not match their checksum. If they were edited on"
                                + " purpose, start once with --aof-load-unverified yes",
                        linkOffset);
            }
            linkOffset = offset();
            summedTo = bufferOffset + next;
        }
    }

    private void sum() {
        if (summedTo < offset()) {
            checksum.add(buffer, (int) (summedTo - bufferOffset), (int) (offset() - summedTo));
            summedTo = offset();
        }
    }

    private boolean fill() throws IOException, Damage {
        long left = endOffset - (bufferOffset + end);
        if (left <= 0) {
            return false;
        }
        if (at > 0) {
            sum();
            // A buffer that grew for one long command is not kept for the rest of the file.
            byte[] next = buffer.length > BUFFER_BYTES && end - at < BUFFER_BYTES ? new byte[BUFFER_BYTES] : buffer;
            System.arraycopy(buffer, at, next, 0, end - at);
            buffer = next;
            bufferOffset += at;
            end -= at;
            at = 0;
        } else if (end == MAX_BUFFER_BYTES) {
            throw new Damage("a command is longer than 2 GB", offset());
        } else if (end == buffer.length) {
            buffer = Arrays.copyOf(buffer, (int) Math.min(end + Math.min(end / 2, left), MAX_BUFFER_BYTES));
        }
        int received = source.read(buffer, end, (int) Math.min(Math.min(buffer.length - end, BUFFER_BYTES), left));
        end += Math.max(0, received);
        return received >= 0;
    }

    /**
     * Checks that an incomplete last command is really a torn write. A damaged length that swallows the rest of the
     * file looks the same.
     */
    private void checkTail() throws Damage {
        int line = end - LogChecksum.LINE_BYTES;
        boolean endsWithChecksum = line > 0
                && buffer[line - 1] == '\n'
                && LogChecksum.resemblesLine(buffer, line, end)
                && buffer[end - 1] == '\n';
        if (verifies && endsWithChecksum && linkOffset != bufferOffset + line) {
            throw new Damage("a length reaches past the checksum that follows it", offset());
        }
        int probes = 0;
        for (int start = end - 1; start > at && probes < MAX_TAIL_PROBES; start--) {
            if (buffer[start] == '*' && buffer[start - 1] == '\n') {
                probes++;
                if (isLastCommand(start)) {
                    throw new Damage("a length reaches past the commands that follow it", offset());
                }
            }
        }
    }

    private boolean isLastCommand(int start) {
        try {
            return new RequestParser().parse(buffer, start, end, args) == end && args.count() > 0;
        } catch (CommandException notACommand) {
            return false;
        }
    }
}
