package dev.cinnabar.server.internal.engine;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import org.jspecify.annotations.Nullable;

/** A string that a connection sends from where it is, without a copy in its output. */
public interface SharedBytes {
    int length();

    /** What it adds to the memory of each client that has yet to receive it. */
    default int countedBytes() {
        return length();
    }

    /** A view that is good until the next command, or null if the bytes were lost for want of memory. */
    @Nullable
    Bytes bytes();

    /** Says that one more connection has yet to send the bytes. */
    void hold();

    void release();
}
