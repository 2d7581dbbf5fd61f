package dev.cinnabar.server.internal.journal;

import dev.cinnabar.server.internal.bytes.Bytes;
import dev.cinnabar.server.internal.bytes.Hooks;
import dev.cinnabar.server.internal.resp.Args;
import dev.cinnabar.server.internal.resp.RespWriter;
import java.util.Arrays;
import java.util.List;

/**
 * Collects the effects of commands in RESP, and hands them to its sinks before any reply goes out. Effects come in
 * units: all that one request did. A unit of several effects is wrapped in MULTI and EXEC, so it is replayed whole or
 * not at all. With no sink the journal is off, and costs nothing.
 *
 * <p>A command that changed something is recorded as it came, unless its handler calls {@link #rewrite}, as one must
 * whose effect depends on the time or on chance.
 */
public final class Journal {
    private static final Bytes MULTI = Bytes.of("*1\r\n$5\r\nMULTI\r\n");
    private static final Bytes EXEC = Bytes.of("*1\r\n$4\r\nEXEC\r\n");
    private static final Bytes UNLINK = Bytes.of("UNLINK");
    private static final Bytes SELECT = Bytes.of("SELECT");

    /** The database of an effect that belongs to none. */
    public static final int NO_DATABASE = -1;

    /** Takes whole units. The bytes are valid only during the call. */
    public interface Sink {
        void write(Bytes effects);
    }

    private final RespWriter buffer = new RespWriter();
    private Sink[] sinks = {};
    private boolean suspended;
    private boolean active;
    private int selected = NO_DATABASE;
    private int depth;
    private int unitStart;
    private int effectsInUnit;
    private boolean rewritten;
    private long flushedBytes;

    /** Whether effects are recorded. A handler checks this before it spends time on a {@link #rewrite}. */
    public boolean isActive() {
        return active;
    }

    /** Adds or removes a sink. It gets exactly the units that end after this call. */
    public void connect(Sink sink, boolean on) {
        flush();
        sinks = Hooks.with(sinks, sink, on);
        forgetSelection();
        suspend(suspended);
    }

    /** Stops or resumes recording, for changes that are themselves read from a log. */
    public void suspend(boolean on) {
        suspended = on;
        active = sinks.length > 0 && !on;
    }

    /** Makes the next effect name its database, so that a reader can start there. */
    public void forgetSelection() {
        selected = NO_DATABASE;
    }

    /** The number of bytes recorded so far. */
    public long offset() {
        return flushedBytes + buffer.size();
    }

    /** The number of bytes that have been, or are just being, handed to the sinks. */
    public long flushedOffset() {
        return flushedBytes;
    }

    /** Starts a unit. Units nest, and only the outermost counts. */
    public void beginUnit() {
        if (depth++ == 0) {
            unitStart = buffer.size();
            effectsInUnit = 0;
        }
    }

    public void endUnit() {
        if (--depth == 0 && effectsInUnit > 1) {
            buffer.insert(unitStart, MULTI);
            buffer.raw(EXEC);
        }
    }

    /** Drops the open unit and records nothing more, for a server that stops in the middle of a script. */
    public void abandonUnit() {
        buffer.rollBack(unitStart);
        effectsInUnit = 0;
        suspend(true);
    }

    /** Records an effect in place of the running command. It can be called several times. */
    public void rewrite(int database, Bytes... words) {
        rewrite(database, Arrays.asList(words));
    }

    public void rewrite(int database, List<Bytes> words) {
        rewritten = true;
        append(database, words);
    }

    /** Whether the running command's effects have been recorded, so that it must not be recorded as it came. */
    public boolean isRewritten() {
        return rewritten;
    }

    public void setRewritten(boolean value) {
        rewritten = value;
    }

    /** Records that the server removed a key by itself. */
    public void appendRemoval(int database, Bytes key) {
        if (active) {
            append(database, List.of(UNLINK, key));
        }
    }

    /** Records an effect beside the running command's own. */
    public void append(int database, List<Bytes> words) {
        if (active) {
            beginEffect(database);
            write(words);
        }
    }

    public void append(int database, Args command) {
        if (active) {
            beginEffect(database);
            buffer.request(command);
        }
    }

    /** Hands the finished units to the sinks. */
    public void flush() {
        if (buffer.isAbandoned()) {
            throw new IllegalStateException("the effects of one request did not fit in memory");
        }
        int finished = depth == 0 ? buffer.size() : unitStart;
        if (finished > 0) {
            Bytes effects = new Bytes(buffer.array(), buffer.offset(), finished);
            flushedBytes += finished;
            buffer.consume(finished);
            unitStart = 0;
            for (Sink sink : sinks) {
                sink.write(effects);
            }
        }
    }

    public void trim() {
        buffer.trim();
    }

    private void beginEffect(int database) {
        effectsInUnit++;
        if (database != selected && database != NO_DATABASE) {
            selected = database;
            write(List.of(SELECT, Bytes.of(database)));
        }
    }

    private void write(List<Bytes> words) {
        buffer.array(words.size());
        for (int i = 0; i < words.size(); i++) {
            buffer.bulk(words.get(i));
        }
    }
}
