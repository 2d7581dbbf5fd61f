package dev.cinnabar.server.internal.engine;

import org.jspecify.annotations.Nullable;

/** What CLIENT LIST tells of a session, and nothing else depends on. */
public final class SessionDetails {
    public String name = "";
    public String libraryName = "";
    public String libraryVersion = "";
    public long lastActiveAt;
    public long commands;
    public long bytesIn;
    public long bytesOut;
    public @Nullable Command lastCommand;
}
