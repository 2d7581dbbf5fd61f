package dev.cinnabar.toolkit.internal.key;

import java.util.HexFormat;

/**
 * Names the keys of one kind of recipe: {@code <prefix><kind>:{<name>|<id>}}. The braces are the Cluster hash tag.
 * Users' text is escaped, so different names never give the same key. This is a stored format.
 */
public final class KeySpace {
    private static final HexFormat HEX = HexFormat.of().withUpperCase();

    private final String start;
    private final String channelSuffix;

    public KeySpace(String prefix, String kind, int database) {
        start = prefix + kind + ":{";
        channelSuffix = database == 0 ? "" : "@" + database;
    }

    /** The key of a named object. It and its {@linkplain Key#child children} share a slot. */
    public Key key(String name) {
        return Key.raw(start + escape(name) + '}');
    }

    /** The key of one id under a name. Ids spread over the slots. */
    public Key key(String name, String id) {
        return Key.raw(start + escape(name) + '|' + escape(id) + '}');
    }

    /** The channel in the slot of {@code key}. It names the database, since channels are shared by all of them. */
    public Key channel(Key key) {
        return channelSuffix.isEmpty() ? key : Key.raw(key + channelSuffix);
    }

    /** Percent-encodes {@code % { } |} and lone surrogates, which UTF-8 cannot hold. Empty text becomes {@code %}. */
    public static String escape(String text) {
        if (text.isEmpty()) {
            return "%"; // Redis ignores an empty hash tag.
        }
        for (int at = 0; at < text.length(); at++) {
            char next = text.charAt(at);
            if (isReserved(next) || Character.isSurrogate(next)) {
                return escapeFrom(at, text);
            }
        }
        return text;
    }

    private static boolean isReserved(int point) {
        return point == '%' || (point >= '{' && point <= '}');
    }

    private static String escapeFrom(int first, String text) {
        StringBuilder escaped = new StringBuilder().append(text, 0, first);
        for (int at = first; at < text.length(); ) {
            int point = text.codePointAt(at);
            boolean reserved = isReserved(point);
            if (reserved || (point >= Character.MIN_SURROGATE && point <= Character.MAX_SURROGATE)) {
                escaped.append('%')
                        .append(reserved ? HEX.toHexDigits((byte) point) : "u" + HEX.toHexDigits((char) point));
            } else {
                escaped.appendCodePoint(point);
            }
            at += Character.charCount(point);
        }
        return escaped.toString();
    }
}
