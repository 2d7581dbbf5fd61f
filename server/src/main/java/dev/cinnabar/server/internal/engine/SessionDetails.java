package dev.cinnabar.server.internal.engine;

import java.util.EnumSet;
import java.util.Set;

/** What CLIENT LIST tells of a session. */
public final class SessionDetails {
    public String name = "";
    public String user = "default";
    public String libraryName = "";
    public String libraryVersion = "";
    public long lastActiveAt;
    public long commands;
    public long bytesIn;
    public long bytesOut;
    /** Output that waits elsewhere than in the session's buffer, and counts against its limit. */
    public long withheldBytes;

    public final Set<ClientFlag> marks = EnumSet.noneOf(ClientFlag.class);
    /** Whether the client understands a REDIRECT error. */
    public boolean followsRedirects;
    /** The session that gets this one's invalidations: 0 for itself, -1 with tracking off. */
    public long trackingRedirect = -1;

    public void mark(ClientFlag mark, boolean on) {
        if (on) {
            marks.add(mark);
        } else {
            marks.remove(mark);
        }
    }
}
