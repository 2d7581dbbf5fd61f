package dev.cinnabar.testing;

import java.util.List;

/** The real servers that tests compare with. The scripts in {@code .ci/setup.d} install them. */
public enum Peer {
    VALKEY("valkey-server"),
    /** The version that Debian has. */
    REDIS("redis-server"),
    /** On processors other than x86-64 it is emulated, and slow. */
    REDIS_8_8("redis-8.8-server");

    private final String program;

    Peer(String program) {
        this.program = program;
    }

    public String program() {
        return program;
    }

    /** See {@link Programs#isAvailable}. */
    public boolean isAvailable() {
        return Programs.isAvailable(program);
    }

    public ServerProcess start(String... options) {
        return new ServerProcess(List.of(Programs.require(program).toString()), options);
    }
}
