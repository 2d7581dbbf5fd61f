package dev.cinnabar.server.internal.engine;

/** One command's counts for INFO. */
public final class CommandStats {
    long calls;
    long nanos;
    long rejected;
    long failed;

    public long calls() {
        return calls;
    }

    public long nanos() {
        return nanos;
    }

    public long rejected() {
        return rejected;
    }

    public long failed() {
        return failed;
    }

    public void reset() {
        calls = 0;
        nanos = 0;
        rejected = 0;
        failed = 0;
    }
}
