package dev.cinnabar.server.internal.feature.persistence;

import java.io.IOException;

/** Something done to files. */
interface FileWork {
    void run() throws IOException;
}
