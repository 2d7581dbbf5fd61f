package dev.cinnabar.toolkit;

import dev.cinnabar.toolkit.internal.codec.Format;
import dev.cinnabar.toolkit.internal.codec.JsonFormats;
import dev.cinnabar.toolkit.internal.codec.MessageDecoder;
import java.lang.ref.WeakReference;
import java.lang.reflect.Type;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/** The toolkit's own codecs: one for each type, made on first use from that type's format. */
final class FormatCodecs implements Codecs {
    /** Weak, since a mapper keeps every class that it has seen, and with them the loader of a redeployed application. */
    private static WeakReference<Codecs> sharedJson = new WeakReference<>(null);

    private final Function<Type, Format> formats;
    private final Map<Type, Codec<?>> made = new ConcurrentHashMap<>();

    FormatCodecs(Function<Type, Format> formats) {
        this.formats = formats;
    }

    /** JSON with default settings. */
    static synchronized Codecs defaultJson() {
        Codecs codecs = sharedJson.get();
        if (codecs == null) {
            codecs = new FormatCodecs(new JsonFormats(builder -> {})::forType);
            sharedJson = new WeakReference<>(codecs);
        }
        return codecs;
    }

    @Override
    public Codec<?> forType(Type type) {
        return made.computeIfAbsent(type, this::make);
    }

    private Codec<?> make(Type type) {
        Format format = formats.apply(type);
        return format instanceof MessageDecoder strict ? new MessageCodec(format, strict) : new FormatCodec(format);
    }

    @SuppressWarnings("ClassCanBeStatic") // A codec in use keeps the shared codecs from being collected.
    private class FormatCodec implements Codec<Object> {
        private final Format format;

        FormatCodec(Format format) {
            this.format = format;
        }

        @Override
        public byte[] encode(Object value) {
            return format.encode(value);
        }

        @Override
        public Object decode(byte[] bytes) {
            return format.decode(bytes, 0, bytes.length);
        }

        @Override
        public Object decode(byte[] bytes, int offset, int length) {
            return format.decode(bytes, offset, length);
        }

        @Override
        public Object copy(Object value) {
            return format.copy(value);
        }
    }

    private final class MessageCodec extends FormatCodec implements MessageDecoder {
        private final MessageDecoder strict;

        MessageCodec(Format format, MessageDecoder strict) {
            super(format);
            this.strict = strict;
        }

        @Override
        public Object decodeMessage(byte[] bytes) {
            return strict.decodeMessage(bytes);
        }
    }
}
