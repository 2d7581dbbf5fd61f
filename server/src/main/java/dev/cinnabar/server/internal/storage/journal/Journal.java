package dev.cinnabar.server.internal.storage.journal;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.resp.Args;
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

    /** What RESP adds to an argument, at most. */
    public static final int FRAMING_BYTES = 16;

    /** Enough for SELECT, MULTI and EXEC, and for a time made absolute. */
    private static final int REWRITING_BYTES = 256;

    private static final int ABSOLUTE_TIME_BYTES = 32;
    private static final int MAX_REMOVAL_BYTES = 1 << 20;

    /** The database of an effect that belongs to none. */
    public static final int NO_DATABASE = -1;

    /** Takes whole units. The bytes are valid only during the call. */
    public interface Sink {
        void write(Bytes effects);

        /** Changes were made that memory was too short to record, so the sink must start again from a snapshot. */
        void lost();
    }

    private final JournalBuffer log;
    private final JournalBuffer replicas;
    private boolean active;
    /** Whether a sink was ever connected. Until then the buffers are empty, and need not be told of units. */
    private boolean hasHadSink;

    private boolean suspended;
    private boolean logHasGaps;
    private int depth;
    private boolean rewritten;
    private boolean canUndo;
    private boolean removedSinceRewrite;
    private boolean unitMustFinish;

    /**
     * The waiting effects of the log and of the replicas may each take {@code maxBytes}, since whoever replays a unit
     * must hold it in memory too.
     */
    public Journal(long maxBytes) {
        log = new JournalBuffer(maxBytes, this::noteActivity);
        replicas = new JournalBuffer(maxBytes, this::noteActivity);
    }

    /** Whether effects are recorded. A handler checks this before it spends time on a {@link #rewrite}. */
    public boolean isActive() {
        return active;
    }

    /** Adds or removes a sink of the log's buffer. It gets exactly the units that end after this call. */
    public void connect(Sink sink, boolean on) {
        flush();
        log.connect(sink, on);
    }

    /** The buffer for replicas, which also carries what the log does not keep, such as PUBLISH. */
    public JournalBuffer replicas() {
        return replicas;
    }

    /** Stops or resumes recording, for changes that are themselves read from a log. */
    public void suspend(boolean on) {
        suspended = on;
        log.mute(on);
        replicas.mute(on);
    }

    /** Chooses who gets the effects of commands, until {@code suspend(false)}. Removals still go to both. */
    public void recordFor(boolean theLog, boolean theReplicas) {
        logHasGaps |= !theLog;
        log.mute(!theLog);
        replicas.mute(!theReplicas);
    }

    /** Whether a change may ever have been kept from the log, so that one which is in it can fail when replayed. */
    public boolean logHasGaps() {
        return logHasGaps;
    }

    /** The number of bytes recorded for the log so far. */
    public long offset() {
        return log.offset();
    }

    /** The number of bytes that have been, or are just being, handed to the log's sinks. */
    public long flushedOffset() {
        return log.flushedOffset();
    }

    /** Starts a unit. Units nest, and only the outermost counts. */
    public void beginUnit() {
        if (depth++ == 0 && hasHadSink) {
            log.beginUnit();
            replicas.beginUnit();
        }
    }

    public void endUnit() {
        if (--depth == 0 && hasHadSink) {
            unitMustFinish = false;
            log.endUnit();
            replicas.endUnit();
        }
    }

    /**
     * Says that the open unit can no longer be refused as a whole. If there is no room for its later effects, they are
     * {@link #loseUnit lost} instead of stopping it halfway.
     */
    public void mustFinishUnit() {
        unitMustFinish = depth > 0 && hasHadSink;
    }

    /** Gives up recording the open unit, and frees its memory. When it has ended, the sinks start again from a snapshot. */
    public void loseUnit() {
        if (active) {
            flush();
            log.loseUnit();
            replicas.loseUnit();
        }
    }

    /** The memory that waiting effects take. */
    public long heldBytes() {
        return log.heldBytes() + replicas.heldBytes();
    }

    /** Drops the open unit and records nothing more, for a server that stops in the middle of a script. */
    public void abandonUnit() {
        log.abandonUnit();
        replicas.abandonUnit();
        suspend(true);
    }

    /**
     * Makes room for a command before it runs, because a change that cannot be recorded costs the sinks a snapshot. A
     * handler whose effects can be far larger than its request reserves those itself, before it changes anything.
     *
     * @throws OutOfMemoryError if there is none
     */
    public void reserve(Args command) {
        reserve(encodedBytes(command));
    }

    /**
     * What a command of a transaction adds to the room that must be {@linkplain #reserve(long) reserved} for the whole. With less, its
     * own reservation would grow the buffer again, into memory that was found for the data.
     */
    public static long bytesInUnit(Args command) {
        return ABSOLUTE_TIME_BYTES + encodedBytes(command);
    }

    private static long encodedBytes(Args command) {
        return command.wire().length() > 0
                ? command.wire().length()
                : command.payloadBytes() + (long) FRAMING_BYTES * command.count();
    }

    /** As {@link #reserve(Args)}, for effects of this size. */
    public void reserve(long bytes) {
        try {
            log.reserve(REWRITING_BYTES + bytes);
            replicas.reserve(REWRITING_BYTES + bytes);
        } catch (OutOfMemoryError full) {
            flush();
            reserveAgain(log, REWRITING_BYTES + bytes);
            reserveAgain(replicas, REWRITING_BYTES + bytes);
        }
    }

    private void reserveAgain(JournalBuffer buffer, long bytes) {
        try {
            buffer.reserve(bytes);
        } catch (OutOfMemoryError full) {
            if (!unitMustFinish) {
                throw full;
            }
            buffer.loseUnit();
        }
    }

    /** As {@link #reserve(long)}, for a command that may do less than it was asked. */
    public boolean tryReserve(long bytes) {
        try {
            reserve(bytes);
            return true;
        } catch (OutOfMemoryError full) {
            return false;
        }
    }

    /** Records an effect in place of the running command. It can be called several times. */
    public void rewrite(int database, Bytes... words) {
        rewrite(database, Arrays.asList(words));
    }

    public void rewrite(int database, List<Bytes> words) {
        if (!rewritten) {
            rewritten = true;
            canUndo = true;
            removedSinceRewrite = false;
            log.beginCommand();
            replicas.beginCommand();
        }
        if (log.isActive()) {
            log.append(database, words);
        }
        if (replicas.isActive()) {
            replicas.append(database, words);
        }
    }

    /** Whether the running command's effects have been recorded, so that it must not be recorded as it came. */
    public boolean isRewritten() {
        return rewritten;
    }

    public void setRewritten(boolean value) {
        rewritten = value;
        canUndo = false;
    }

    /** Takes back what the running command has recorded, as it has failed without changing anything. */
    public void undoRewrites() {
        if (canUndo && removedSinceRewrite) {
            loseUnit(); // a removal that did happen is among the effects to undo
        } else if (canUndo) {
            log.undoCommand();
            replicas.undoCommand();
        }
    }

    /** Whether {@link #appendRemoval} has anyone to tell. */
    public boolean recordsRemovals() {
        return !suspended && (log.isConnected() || replicas.isConnected());
    }

    /**
     * Records a command that removes what the server removed by itself. A script cannot keep that back, as the next
     * write to the key would find it still there when it is replayed.
     */
    public void appendRemoval(int database, List<Bytes> words) {
        if (recordsRemovals()) {
            removedSinceRewrite = true;
            log.append(database, words);
            replicas.append(database, words);
            // Flushes early, because one turn of the loop can evict so many keys that their deletions would fill the
            // buffer.
            if (depth == 0
                    && log.offset() - log.flushedOffset() + replicas.offset() - replicas.flushedOffset()
                            > MAX_REMOVAL_BYTES) {
                flush();
            }
        }
    }

    public void append(int database, Args command) {
        if (active) {
            log.append(database, command);
            replicas.append(database, command);
        }
    }

    /** Hands the finished units to the sinks. */
    public void flush() {
        log.flush(depth > 0);
        replicas.flush(depth > 0);
    }

    public void trim() {
        log.trim();
        replicas.trim();
    }

    private void noteActivity() {
        active = log.isActive() || replicas.isActive();
        hasHadSink |= log.isConnected() || replicas.isConnected();
    }
}
