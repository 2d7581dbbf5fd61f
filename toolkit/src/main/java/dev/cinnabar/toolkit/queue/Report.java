package dev.cinnabar.toolkit.queue;

/** What a worker tells the server about a hold. The detail is a retry's delay or a burial's reason. */
record Report(Verb verb, Hold hold, String detail) {
    enum Verb {
        ACK,
        RETRY,
        BURY,
        /** Gives back a message that no handler has seen, without counting the attempt. */
        RELEASE,
        EXTEND
    }

    Report(Verb verb, Hold hold) {
        this(verb, hold, "");
    }
}
