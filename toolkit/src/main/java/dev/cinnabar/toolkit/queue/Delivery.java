package dev.cinnabar.toolkit.queue;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.jspecify.annotations.Nullable;

/** A message that a worker has taken. Two deliveries are never equal. */
final class Delivery {
    /** {@code <token> <attempt> <id>}, by which the server knows it. */
    final byte[] receipt;

    /** Null if someone deleted the payload from under the queue. */
    final byte @Nullable [] payload;

    final String id;
    final int attempt;
    final long takenNanos;

    Delivery(byte[] receipt, byte @Nullable [] payload, long takenNanos) {
        this.receipt = receipt;
        this.payload = payload;
        this.takenNanos = takenNanos;
        String text = new String(receipt, UTF_8);
        int afterToken = text.indexOf(' ') + 1;
        int afterAttempt = text.indexOf(' ', afterToken);
        attempt = Integer.parseInt(text, afterToken, afterAttempt, 10);
        id = text.substring(afterAttempt + 1);
    }

    int payloadBytes() {
        return payload == null ? 0 : payload.length;
    }
}
