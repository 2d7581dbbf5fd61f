package dev.cinnabar.toolkit.internal.metrics;

import java.util.Map;
import java.util.function.Supplier;

/** Is told of sends and of handlers' runs. It keeps the queues free of Micrometer's types, which may be absent. */
public interface QueueObserver {
    /** One piece of work, which for a handler is closed by the thread that began it, and for a send by any. */
    interface Span extends AutoCloseable {
        void failed(Throwable cause);

        @Override
        void close();
    }

    /** Begins a send. A tracer, if there is one, fills the headers before this returns. */
    Span sending(String queue, Map<String, String> headers);

    /** As {@link #sending}, for messages that are put in an outbox, from which another thread sends them. */
    Span creating(String queue, Map<String, String> headers);

    /** Begins a handler's run. Getting the headers is a round trip, so only a tracer should ask. */
    Span processing(String queue, Supplier<Map<String, String>> headers);
}
