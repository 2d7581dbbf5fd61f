package dev.cinnabar.toolkit.queue;

/** What a worker tells the server about a delivery. The detail is a retry's delay or a burial's reason. */
record Disposition(Verb verb, Delivery delivery, String detail) {
    enum Verb {
        ACK,
        RETRY,
        BURY,
        /** Gives back a message that no handler has seen, without counting the attempt. */
        RELEASE,
        EXTEND
    }

    Disposition(Verb verb, Delivery delivery) {
        this(verb, delivery, "");
    }
}
