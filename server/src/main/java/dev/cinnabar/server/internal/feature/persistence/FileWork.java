package dev.cinnabar.server.internal.feature.persistence;

import java.io.IOException;

/** An action that may throw {@link IOException}. */
interface FileWork {
    void run() throws IOException;
}
