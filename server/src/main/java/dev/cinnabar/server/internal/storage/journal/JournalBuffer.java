package dev.cinnabar.server.internal.storage.journal;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Hooks;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.RespWriter;
import java.util.List;

/**
 * The journalled effects for one destination: the log, or the replicas. Each has its own offset and selected database.
 */
public final class JournalBuffer {
    private static final Bytes MULTI = Bytes.of("*1\r\n$5\r\nMULTI\r\n");
    private static final Bytes EXEC = Bytes.of("*1\r\n$4\r\nEXEC\r\n");
    private static final Bytes SELECT = Bytes.of("SELECT");

    private final Runnable onChange;
    private final long maxBytes;
    private RespWriter buffer;
    private Journal.Sink[] sinks = {};
    private boolean muted;
    private boolean active;
    private int selected = Journal.NO_DATABASE;
    private int unitStart;
    private int effectsInUnit;
    private long flushedBytes;
    /** Where the running command's effects start in the unit, and how many came before. */
    private int commandStart;

    private int effectsBeforeCommand;
    /** Only the open unit was dropped, so the sinks need not hear of it until it has ended. */
    private boolean unitIsLost;

    JournalBuffer(long maxBytes, Runnable onChange) {
        this.maxBytes = maxBytes;
        buffer = newBuffer(maxBytes);
        this.onChange = onChange;
    }

    /** Adds or removes a sink, once the journal has been flushed. */
    public void connect(Journal.Sink sink, boolean on) {
        sinks = Hooks.with(sinks, sink, on);
        forgetSelection();
        mute(muted);
    }

    public boolean isConnected() {
        return sinks.length > 0;
    }

    /** Drops what has not been flushed, and counts on from {@code offset}. */
    public void restartAt(long offset) {
        buffer.rollBack(0);
        flushedBytes = offset;
        beginUnit();
    }

    /** Makes the next effect name its database, so that a reader can start there. */
    public void forgetSelection() {
        selected = Journal.NO_DATABASE;
    }

    public int selected() {
        return selected;
    }

    /** The number of bytes recorded so far. Effects that were lost count as one, so that they lie after all others. */
    public long offset() {
        return flushedBytes + (buffer.isAbandoned() ? 1 : buffer.size());
    }

    /** Records an effect for this destination alone. */
    public void append(int database, Args command) {
        if (active) {
            beginEffect(database);
            buffer.request(command);
        }
    }

    /** Whether the open unit, or else the last one, has an effect. */
    public boolean unitHasEffects() {
        return effectsInUnit > 0;
    }

    /** Records an effect even while the buffer is muted. */
    void append(int database, List<Bytes> words) {
        if (isConnected()) {
            beginEffect(database);
            write(words);
        }
    }

    void reserve(long bytes) {
        if (active) {
            buffer.reserve(bytes);
        }
    }

    boolean isActive() {
        return active;
    }

    void mute(boolean on) {
        muted = on;
        active = isConnected() && !on;
        onChange.run();
    }

    long flushedOffset() {
        return flushedBytes;
    }

    void beginUnit() {
        unitStart = buffer.size();
        effectsInUnit = 0;
    }

    void endUnit() {
        unitIsLost = false;
        if (effectsInUnit > 1) {
            buffer.insert(unitStart, MULTI);
            buffer.raw(EXEC);
        }
    }

    void abandonUnit() {
        buffer.rollBack(unitStart);
        effectsInUnit = 0;
    }

    void beginCommand() {
        commandStart = buffer.size() - unitStart;
        effectsBeforeCommand = effectsInUnit;
    }

    void undoCommand() {
        if (!buffer.isAbandoned()) {
            buffer.rollBack(unitStart + commandStart);
            effectsInUnit = effectsBeforeCommand;
            forgetSelection();
        }
    }

    /** Call this after a flush. */
    void loseUnit() {
        if (active && !buffer.isAbandoned()) {
            buffer.abandon();
            effectsInUnit++;
            unitIsLost = true;
        }
    }

    long heldBytes() {
        return buffer.size() == 0 ? 0 : buffer.array().length;
    }

    void flush(boolean unitIsOpen) {
        if (unitIsLost && unitIsOpen) {
            return;
        } else if (buffer.isAbandoned()) {
            unitIsLost = false;
            flushedBytes = offset();
            buffer = newBuffer(maxBytes);
            beginUnit();
            forgetSelection();
            for (Journal.Sink sink : sinks) {
                sink.lost();
            }
            return;
        }
        int finished = unitIsOpen ? unitStart : buffer.size();
        if (finished > 0) {
            Bytes effects = new Bytes(buffer.array(), buffer.offset(), finished);
            flushedBytes += finished;
            buffer.consume(finished);
            unitStart = 0;
            for (Journal.Sink sink : sinks) {
                try {
                    sink.write(effects);
                } catch (OutOfMemoryError e) {
                    sink.lost();
                }
            }
        }
    }

    void trim() {
        buffer.trim();
    }

    private static RespWriter newBuffer(long maxBytes) {
        RespWriter writer = new RespWriter();
        writer.limit(maxBytes);
        return writer;
    }

    private void beginEffect(int database) {
        effectsInUnit++;
        if (database != selected && database != Journal.NO_DATABASE) {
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
