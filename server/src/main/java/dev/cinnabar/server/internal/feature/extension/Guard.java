package dev.cinnabar.server.internal.feature.extension;

import java.util.function.Supplier;

/**
 * Calls an extension's code. The server survives a {@link RuntimeException} wherever it calls out, but takes an {@link Error} for
 * its own fault and stops. An extension's failed assertion or missing class is no reason for that.
 */
final class Guard {
    private Guard() {}

    static <T> T get(Supplier<T> code) {
        try {
            return code.get();
        } catch (AssertionError | LinkageError | StackOverflowError e) {
            throw new IllegalStateException("an extension has failed", e);
        }
    }

    static void run(Runnable code) {
        get(() -> {
            code.run();
            return true;
        });
    }
}
