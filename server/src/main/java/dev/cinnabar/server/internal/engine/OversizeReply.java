package dev.cinnabar.server.internal.engine;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.base.resp.RespWriter;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A reply that is more than a client may hold, and that must not be refused: the result of a script that may have taken it out of
 * the store. Its long strings are sent from where they are, so they need no room, and they do not count towards the client's limits.
 */
public final class OversizeReply {
    /** Sending a shorter string from its own place would take about as much memory as a copy. */
    private static final int MIN_SHARED_BYTES = 128;

    private final Session session;
    private final List<Part> parts = new ArrayList<>();
    private long sharedBytes;

    private OversizeReply(Session session) {
        this.session = session;
    }

    /** Null if the reply might still be rolled back, or if too many such replies are waiting to be read. */
    public static @Nullable OversizeReply begin(Session session, Reply reply) {
        boolean possible = session.maySendShared(reply)
                && session.engine().sessions().oversizeBytes
                        <= session.engine().memory().requestBytes();
        return possible ? new OversizeReply(session) : null;
    }

    /** Writes a string whose array never changes. */
    public void bulk(byte[] text) {
        RespWriter output = session.output();
        if (text.length < MIN_SHARED_BYTES) {
            output.bulk(text, 0, text.length);
        } else {
            output.bulkFrom(
                    text.length, () -> parts.add(new Part(session.engine().sessions(), text, output.mark())));
            sharedBytes += text.length;
        }
    }

    /** The length of the strings that are not in the session's output. */
    public long sharedBytes() {
        return sharedBytes;
    }

    /** Ends the reply. Until this call it can be rolled back. */
    public void send() {
        try {
            parts.forEach(part -> session.link().sendShared(part, part.mark));
        } catch (OutOfMemoryError e) {
            session.output().abandon(); // what has been queued cannot be taken back
        }
    }

    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    private record Part(Sessions sessions, byte[] text, int mark) implements SharedBytes {
        @Override
        public int length() {
            return text.length;
        }

        @Override
        public int countedBytes() {
            return 0;
        }

        @Override
        public Bytes bytes() {
            return new Bytes(text);
        }

        @Override
        public void hold() {
            sessions.oversizeBytes += text.length;
        }

        @Override
        public void release() {
            sessions.oversizeBytes -= text.length;
        }
    }
}
