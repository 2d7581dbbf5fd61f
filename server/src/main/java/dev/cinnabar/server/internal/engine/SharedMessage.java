package dev.cinnabar.server.internal.engine;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Heap;

/** The one copy of a published message that all its receivers send from. It counts as clients' memory once. */
final class SharedMessage implements SharedBytes {
    private final Sessions sessions;
    private final Bytes bytes;
    private int holders;

    SharedMessage(Sessions sessions, Bytes message) {
        this.sessions = sessions;
        bytes = new Bytes(Heap.allocate(message.length()));
        message.copyTo(bytes.array(), 0);
    }

    @Override
    public int length() {
        return bytes.length();
    }

    @Override
    public Bytes bytes() {
        return bytes;
    }

    @Override
    public void hold() {
        if (holders++ == 0) {
            sessions.sharedBytes += length();
        }
    }

    @Override
    public void release() {
        if (--holders == 0) {
            sessions.sharedBytes -= length();
        }
    }
}
