package dev.cinnabar.toolkit.internal;

import dev.cinnabar.toolkit.Codec;
import dev.cinnabar.toolkit.CodecException;
import dev.cinnabar.toolkit.internal.base.RareWarnings;
import dev.cinnabar.toolkit.internal.codec.MessageDecoder;
import dev.cinnabar.toolkit.internal.key.Key;
import dev.cinnabar.toolkit.internal.protocol.Reply;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decodes stored values. In a list, one that cannot be read does not hide the others. */
public final class Entries {
    private static final Logger LOG = LoggerFactory.getLogger(Entries.class);

    private Entries() {}

    /** Decodes what a handler will act on, as strictly as the codec can. */
    @SuppressWarnings("unchecked") // Both ways of decoding give the codec's type.
    public static <T> T decodeMessage(Codec<T> codec, byte[] bytes) {
        return codec instanceof MessageDecoder strict ? (T) strict.decodeMessage(bytes) : codec.decode(bytes);
    }

    /** Those that cannot be decoded are left out, counted and logged. They stay in Redis for a version that reads them. */
    public static <T> List<T> readable(
            Redis redis, String kind, Key source, List<Reply> stored, Function<Reply, T> decoder) {
        List<T> values = new ArrayList<>(stored.size());
        for (Reply entry : stored) {
            try {
                values.add(decoder.apply(entry));
            } catch (CodecException e) {
                redis.metrics().counter("entries.unreadable", "kind", kind).increment();
                if (redis.shared(RareWarnings.class, RareWarnings::new).isDue(kind)) {
                    LOG.warn(
                            "An entry of {} cannot be read and is left out (repeats are not logged for a minute)",
                            source,
                            e);
                }
            }
        }
        return Collections.unmodifiableList(values);
    }
}
