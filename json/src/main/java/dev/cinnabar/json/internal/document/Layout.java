package dev.cinnabar.json.internal.document;

import dev.cinnabar.server.extension.Slice;
import java.util.function.LongConsumer;

/** Lays out compact JSON as JSON.GET's INDENT, NEWLINE and SPACE ask. */
public record Layout(Slice indent, Slice newline, Slice space) {
    public static final Layout COMPACT = new Layout(Slice.of(""), Slice.of(""), Slice.of(""));

    public boolean isCompact() {
        return indent.length() + newline.length() + space.length() == 0;
    }

    /** The result can be far longer than the text, so {@code beforeWriting} is told its length, and may throw. */
    public Buffer apply(Buffer json, LongConsumer beforeWriting) {
        long[] length = {0};
        layOut(json, (text, from, to) -> {
            length[0] += to - from;
            if (length[0] > JsonDocument.MAX_LENGTH) {
                throw JsonDocument.TOO_LONG;
            }
        });
        beforeWriting.accept(length[0]);
        Buffer out = new Buffer((int) length[0]);
        layOut(json, out::add);
        return out;
    }

    private void layOut(Buffer json, TextSink sink) {
        byte[] text = json.array;
        int depth = 0;
        int written = 0;
        for (int at = 0; at < json.length; ) {
            int b = text[at];
            if (b == '"') {
                at = Text.skipString(text, at);
            } else if (Text.opens(b) && Text.closes(text[at + 1])) {
                at += 2;
            } else if (Text.closes(b)) {
                sink.add(text, written, at);
                written = at++;
                breakLine(--depth, sink);
            } else if (Text.opens(b) || b == ',' || b == ':') {
                sink.add(text, written, ++at);
                written = at;
                if (b == ':') {
                    add(space, sink);
                } else {
                    breakLine(b == ',' ? depth : ++depth, sink);
                }
            } else {
                at++;
            }
        }
        sink.add(text, written, json.length);
    }

    private void breakLine(int depth, TextSink sink) {
        add(newline, sink);
        for (int i = 0; i < depth && indent.length() > 0; i++) {
            add(indent, sink);
        }
    }

    private static void add(Slice text, TextSink sink) {
        sink.add(text.array(), text.offset(), text.offset() + text.length());
    }
}
