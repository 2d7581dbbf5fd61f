package dev.cinnabar.toolkit.queue;

import dev.cinnabar.toolkit.internal.Reply;

/** A message that a worker has taken. Two holds are never equal. */
final class Hold {
    /** {@code <token> <attempt> <id>}, by which the server knows it. */
    final byte[] receipt;

    /** Nil if someone deleted the payload from under the queue. */
    final Reply payload;

    final String id;
    final int attempt;
    final long takenNanos;

    Hold(Reply receipt, Reply payload, long takenNanos) {
        this.receipt = receipt.asBytes();
        this.payload = payload;
        this.takenNanos = takenNanos;
        String text = receipt.asString();
        int afterToken = text.indexOf(' ') + 1;
        int afterAttempt = text.indexOf(' ', afterToken);
        attempt = Integer.parseInt(text, afterToken, afterAttempt, 10);
        id = text.substring(afterAttempt + 1);
    }

    int payloadBytes() {
        return payload.isNil() ? 0 : payload.asBytes().length;
    }
}
