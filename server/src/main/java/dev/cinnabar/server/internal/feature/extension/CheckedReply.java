package dev.cinnabar.server.internal.feature.extension;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.extension.ReplyWriter;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.Session;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Counts an extension's values, since a reply with too few or too many would answer the client's other requests wrongly. */
final class CheckedReply implements ReplyWriter {
    /** An aggregate of unknown size, and the counts of the level around it. */
    private record Open(
            int position,
            long owed,
            long elements,
            @Nullable Open outer) {}

    private @Nullable Session client;
    private @Nullable Reply reply;

    /** The values that announced sizes still call for. */
    private long owed;

    /** The elements of the innermost open aggregate so far. */
    private long elements;

    private @Nullable Open open;
    private boolean begun;

    void begin(Session newClient, Reply target) {
        client = newClient;
        reply = target;
        owed = 1;
        elements = 0;
        open = null;
        begun = false;
    }

    void end() {
        client = null;
        reply = null;
    }

    Session client() {
        return requireNonNull(client, "the command has ended");
    }

    private Reply reply() {
        return requireNonNull(reply, "the command has ended");
    }

    boolean isComplete() {
        return owed == 0 && open == null;
    }

    /** Takes the reply as given, for a client that is kept waiting. */
    void skip() {
        if (owed != 1 || open != null || begun) {
            throw new IllegalStateException("a command that waits must not reply");
        }
        owed = 0;
    }

    private Reply value() {
        if (owed > 0) {
            owed--;
        } else if (open != null) {
            elements++;
        } else {
            throw new IllegalStateException("the reply has more values than it announced");
        }
        return reply();
    }

    private Reply aggregate(long values) {
        if (values < 0) {
            throw new IllegalArgumentException("the size of an aggregate is negative");
        }
        value();
        owed += values;
        begun = true;
        return reply();
    }

    @Override
    public boolean resp3() {
        return reply().resp3();
    }

    @Override
    public void ok() {
        value().ok();
    }

    @Override
    public void simple(String text) {
        value().simple(text);
    }

    @Override
    public void error(String text) {
        client().engine().dispatcher().error(value(), text);
    }

    @Override
    public void integer(long value) {
        value().integer(value);
    }

    @Override
    public void real(double value) {
        value().real(value);
    }

    @Override
    public void bool(boolean value) {
        value().bool(value);
    }

    @Override
    public void bulk(byte[] array, int offset, int length) {
        Objects.checkFromIndexSize(offset, length, array.length);
        value().bulk(array, offset, length);
    }

    @Override
    public void bulk(String text) {
        value().bulk(text);
    }

    @Override
    public void nil() {
        value().nil();
    }

    @Override
    public void nilArray() {
        value().nilArray();
    }

    @Override
    public void array(long size) {
        aggregate(size).array(size);
    }

    @Override
    public void map(long pairs) {
        aggregate(2 * pairs).map(pairs);
    }

    @Override
    public void set(long size) {
        aggregate(size).set(size);
    }

    @Override
    public void open() {
        int position = value().defer();
        open = new Open(position, owed, elements, open);
        owed = 0;
        elements = 0;
    }

    @Override
    public void closeArray() {
        close(Reply.Aggregate.ARRAY, 1);
    }

    @Override
    public void closeMap() {
        close(Reply.Aggregate.MAP, 2);
    }

    private void close(Reply.Aggregate type, int valuesEach) {
        Open closed = open;
        if (closed == null || owed > 0 || elements % valuesEach != 0) {
            throw new IllegalStateException("the aggregate is not open, or lacks values");
        }
        reply().finish(closed.position, type, elements / valuesEach);
        owed = closed.owed;
        elements = closed.elements;
        open = closed.outer;
    }

    @Override
    public void reserve(long bytes) {
        client().requireRoom(reply(), bytes);
    }
}
