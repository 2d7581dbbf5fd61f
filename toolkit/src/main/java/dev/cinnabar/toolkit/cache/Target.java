package dev.cinnabar.toolkit.cache;

/** What an invalidation removes. */
record Target(Kind kind, String text) {
    static final Target EVERYTHING = new Target(Kind.EVERYTHING, "");

    enum Kind {
        KEY,
        TAG,
        /** One bucket, by number, whose primary has changed. */
        BUCKET,
        EVERYTHING
    }

    static Target key(String id) {
        return new Target(Kind.KEY, id);
    }
}
