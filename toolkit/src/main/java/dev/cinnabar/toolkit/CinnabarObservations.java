package dev.cinnabar.toolkit;

import dev.cinnabar.toolkit.internal.metrics.Metrics;
import dev.cinnabar.toolkit.internal.metrics.QueueObserver;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.observation.transport.Kind;
import io.micrometer.observation.transport.ReceiverContext;
import io.micrometer.observation.transport.SenderContext;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/**
 * Makes each send to a queue the observation {@code cinnabar.queue.send}, and each run of a handler {@code
 * cinnabar.queue.process}. With a tracer, the handler's span continues the sender's trace. Only this class needs
 * Micrometer's observations.
 *
 * <p>Storing a message in the outbox is {@code cinnabar.queue.create}. The trace, with its baggage, travels in a key
 * beside the message, so workers that do not trace read the message unchanged. A batch of several messages starts a new
 * trace, and so does a message that is handled over an hour after it was due.
 */
public final class CinnabarObservations {
    private final Metrics metrics;

    public CinnabarObservations(Cinnabar cinnabar) {
        metrics = cinnabar.internal().metrics();
    }

    /** Observes the client from now on, in place of any earlier registry. */
    public void bindTo(ObservationRegistry registry) {
        metrics.observeWith(new Observer(registry));
    }

    private static final class Observer implements QueueObserver {
        private final ObservationRegistry registry;
        private final Set<String> named = ConcurrentHashMap.newKeySet();

        Observer(ObservationRegistry registry) {
            this.registry = registry;
        }

        @Override
        public Span sending(String queue, Map<String, String> headers) {
            return producing("send", queue, headers);
        }

        @Override
        public Span creating(String queue, Map<String, String> headers) {
            return producing("create", queue, headers);
        }

        private Span producing(String operation, String queue, Map<String, String> headers) {
            var context = new SenderContext<Map<String, String>>(
                    (carrier, name, value) -> headers.put(name, value), Kind.PRODUCER);
            context.setCarrier(headers);
            // A send may end on another thread, and runs nothing that needs a scope.
            return new Running(begin(operation, queue, context), Observation.Scope.NOOP);
        }

        @Override
        public Span processing(String queue, Supplier<Map<String, String>> headers) {
            var context = new ReceiverContext<Supplier<Map<String, String>>>(
                    (carrier, name) -> carrier.get().get(name), Kind.CONSUMER);
            context.setCarrier(headers);
            Observation observation = begin("process", queue, context);
            return new Running(observation, observation.openScope());
        }

        /** The keys are those of OpenTelemetry's conventions for messaging. */
        private Observation begin(String operation, String queue, Observation.Context context) {
            if (named.size() < Metrics.MAX_NAMES) {
                named.add(queue);
            }
            String destination = named.contains(queue) ? queue : Metrics.OTHER;
            return Observation.createNotStarted("cinnabar.queue." + operation, () -> context, registry)
                    .contextualName(operation + ' ' + destination)
                    .lowCardinalityKeyValue("messaging.system", "cinnabar")
                    .lowCardinalityKeyValue("messaging.operation", operation)
                    .lowCardinalityKeyValue("messaging.destination.name", destination)
                    .start();
        }
    }

    private record Running(Observation observation, Observation.Scope scope) implements QueueObserver.Span {
        @Override
        public void failed(Throwable cause) {
            observation.error(cause);
        }

        @Override
        public void close() {
            scope.close();
            observation.stop();
        }
    }
}
