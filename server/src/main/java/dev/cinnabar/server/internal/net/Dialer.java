package dev.cinnabar.server.internal.net;

import dev.cinnabar.server.internal.engine.Engine;

/** Opens connections to other servers, on this server's event loop. */
public final class Dialer {
    final Engine engine;
    final EventLoop loop;
    final Tls tls;

    public Dialer(Engine engine, EventLoop loop, Tls tls) {
        this.engine = engine;
        this.loop = loop;
        this.tls = tls;
    }

    /** {@code source} is the local address to use, or empty for any. The listener is not called before this returns. */
    public OutboundConnection dial(
            String host, int port, String source, boolean secure, OutboundConnection.Listener listener) {
        OutboundConnection outgoing = new OutboundConnection(this, listener);
        Thread thread = new Thread(() -> outgoing.connect(host, port, source, secure), "cinnabar-dial");
        thread.setDaemon(true);
        thread.start();
        return outgoing;
    }
}
