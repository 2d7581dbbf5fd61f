package dev.cinnabar.server.internal.persistence;

import dev.cinnabar.server.internal.bytes.Bytes;
import dev.cinnabar.server.internal.bytes.Words;
import dev.cinnabar.server.internal.engine.Command;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.error.CommandException;
import dev.cinnabar.server.internal.resp.Args;
import dev.cinnabar.server.internal.resp.RequestParser;
import dev.cinnabar.server.internal.resp.RespWriter;
import dev.cinnabar.server.internal.store.Table;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs the commands in one file of the log. A transaction runs only once its EXEC has been read. */
final class Replay {
    /** After this line a command that fails is no sign of damage: it may build on a write that a script did not log. */
    static final Bytes GAPS_NOTE = Bytes.of("#GAPS\r\n");

    private static final int BUFFER_BYTES = 256 * 1024;
    private static final int MAX_BUFFER_BYTES = Integer.MAX_VALUE - 1024;
    private static final int MAX_TAIL_PROBES = 8;

    /** Something that no crash can have caused. */
    static final class Damage extends Exception {
        private static final long serialVersionUID = 1;

        final long offset;

        Damage(String problem, long offset) {
            super(problem);
            this.offset = offset;
        }
    }

    /** A command of a transaction as it stands in the file, which takes a fraction of the room of its parsed form. */
    private record Step(Bytes wire, long offset) {}

    private final Engine engine;
    private final Session session;
    private final InputStream source;
    private final long endOffset;
    private final RequestParser parser = new RequestParser();
    private final RespWriter reply = new RespWriter();
    private final Args args = new Args();
    private final ReadAhead readAhead = new ReadAhead();
    private @Nullable List<Step> transaction;
    private byte[] buffer = new byte[BUFFER_BYTES];
    private long bufferOffset;
    private long prefetchedTo;
    private int at;
    private int end;
    private boolean hasGaps;
    private long skipped;

    /** {@code source} stands at {@code startOffset} in the file, and is read up to {@code endOffset}. */
    Replay(Engine engine, InputStream source, long startOffset, long endOffset) {
        this.engine = engine;
        this.session = engine.sessions().internal();
        session.setRole(Session.Kind.PRIMARY); // what the log holds was accepted once, under the limits of that time
        this.source = source;
        this.bufferOffset = startOffset;
        this.endOffset = endOffset;
    }

    /** Returns the offset after the last whole command or transaction. */
    long run() throws IOException, Damage {
        long wholeTo = bufferOffset;
        while (true) {
            int next = at == end ? RequestParser.INCOMPLETE : parse();
            if (next != RequestParser.INCOMPLETE) {
                if (buffer[at] == '*') {
                    prefetchFrom(next);
                    take();
                } else {
                    hasGaps |= GAPS_NOTE.equals(new Bytes(buffer, at, next - at));
                }
                at = next;
                wholeTo = transaction == null ? offset() : wholeTo;
            } else if (!fill()) {
                if (endsWithWholeCommand()) {
                    throw new Damage("a length reaches past the commands that follow it", offset());
                }
                if (skipped > 0) {
                    engine.log()
                            .warning(skipped + " logged commands failed, after writes that redis.set_repl left out");
                }
                return wholeTo;
            }
        }
    }

    private long offset() {
        return bufferOffset + at;
    }

    private void prefetchFrom(int start) {
        Table keys = session.db().keys();
        if (bufferOffset + start >= prefetchedTo && keys.outgrowsCache()) {
            prefetchedTo = bufferOffset + readAhead.prefetch(keys, buffer, start, end);
        }
    }

    private int parse() throws Damage {
        if (buffer[at] == '#') {
            for (int i = at; i < end; i++) {
                if (buffer[i] == '\n') {
                    return i + 1;
                }
            }
            return RequestParser.INCOMPLETE;
        } else if (buffer[at] != '*') {
            throw new Damage("expected the start of a command", offset());
        }
        try {
            return parser.parse(buffer, at, end, args);
        } catch (CommandException e) {
            throw new Damage(e.reply().replaceFirst("^ERR Protocol error: ", ""), offset());
        }
    }

    private void take() throws Damage {
        List<Step> queued = transaction;
        if (args.count() == 0) {
            throw new Damage("an empty command", offset());
        } else if (args.is(0, "multi")) {
            if (queued != null) {
                throw new Damage("MULTI inside a transaction", offset());
            }
            transaction = new ArrayList<>();
        } else if (queued == null) {
            execute(args, find(args, offset()), offset());
        } else if (args.is(0, "exec")) {
            transaction = null;
            for (Step step : queued) {
                parser.parse(step.wire.array(), 0, step.wire.length(), args);
                execute(args, find(args, step.offset), step.offset);
            }
        } else {
            find(args, offset()); // so that a damaged EXEC is not taken for a torn transaction
            queued.add(new Step(args.wire().copy(), offset()));
        }
    }

    private Command find(Args request, long offset) throws Damage {
        Command command = engine.commands().find(request);
        if (command == null) {
            // rename-command may have hidden it.
            command = engine.commands().byName(request.text(0));
        }
        if (command == null || !command.accepts(request.count())) {
            Bytes name = request.at(0).slice(0, Math.min(request.at(0).length(), 64));
            throw new Damage(
                    (command == null ? "unknown command " : "wrong number of arguments for ") + Words.quote(name),
                    offset);
        }
        return command;
    }

    private void execute(Args request, Command command, long offset) throws Damage {
        engine.dispatcher().call(session, command, request, reply);
        // Old servers logged scripts as they came, also those that failed after a write.
        if (reply.size() > 0
                && reply.array()[reply.offset()] == '-'
                && !command.name().startsWith("eval")) {
            if (!hasGaps) {
                String error = reply.contents().toString().strip();
                throw new Damage(command.name() + " fails with " + error, offset);
            }
            skipped++;
        }
        reply.consume(reply.size());
    }

    private boolean fill() throws IOException, Damage {
        long left = endOffset - (bufferOffset + end);
        if (left <= 0) {
            return false;
        }
        if (at > 0) {
            System.arraycopy(buffer, at, buffer, 0, end - at);
            bufferOffset += at;
            end -= at;
            at = 0;
        } else if (end == MAX_BUFFER_BYTES) {
            throw new Damage("a command is longer than 2 GB", offset());
        } else if (end == buffer.length) {
            buffer = Arrays.copyOf(buffer, (int) Math.min(Math.min(2L * end, end + left), MAX_BUFFER_BYTES));
        }
        int received = source.read(buffer, end, (int) Math.min(Math.min(buffer.length - end, BUFFER_BYTES), left));
        end += Math.max(0, received);
        return received >= 0;
    }

    /** A length that damage has made too large swallows the rest of the file, and would pass for a torn tail. */
    private boolean endsWithWholeCommand() {
        int probes = 0;
        for (int start = end - 1; start > at && probes < MAX_TAIL_PROBES; start--) {
            if (buffer[start] == '*' && buffer[start - 1] == '\n') {
                probes++;
                if (isLastCommand(start)) {
                    return true;
                }
            }
        }
        return false;
    }

    private boolean isLastCommand(int start) {
        try {
            return new RequestParser().parse(buffer, start, end, args) == end && args.count() > 0;
        } catch (CommandException notACommand) {
            return false;
        }
    }
}
