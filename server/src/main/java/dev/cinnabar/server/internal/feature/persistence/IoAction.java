package dev.cinnabar.server.internal.feature.persistence;

import java.io.IOException;

/** An action that may throw {@link IOException}. */
interface IoAction {
    void run() throws IOException;
}
