package dev.cinnabar.toolkit.internal.base;

import java.lang.management.ManagementFactory;

/** How this process is named to an operator: {@code pid@host}. */
public final class Host {
    private static final String NAME = ManagementFactory.getRuntimeMXBean().getName();

    private Host() {}

    /** The first call may wait for the name service. */
    public static String name() {
        return NAME;
    }
}
