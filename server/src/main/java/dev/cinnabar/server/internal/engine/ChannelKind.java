package dev.cinnabar.server.internal.engine;

/** The three kinds of subscription, with the words that their messages carry. */
public enum ChannelKind {
    CHANNEL(""),
    PATTERN("p"),
    SHARD("s");

    private final String prefix;

    ChannelKind(String prefix) {
        this.prefix = prefix;
    }

    /** Such as {@code psubscribe} for {@code subscribe}. */
    public String word(String plain) {
        return prefix + plain;
    }
}
