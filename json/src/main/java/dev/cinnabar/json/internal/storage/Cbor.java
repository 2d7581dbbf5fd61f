package dev.cinnabar.json.internal.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cinnabar.json.internal.document.FloatType;
import dev.cinnabar.json.internal.document.JsonDocument;
import dev.cinnabar.json.internal.document.JsonValue;
import dev.cinnabar.json.internal.document.Numbers;
import dev.cinnabar.server.extension.Slice;
import dev.cinnabar.server.extension.ValueInput;
import java.math.BigInteger;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.TokenStreamFactory;
import tools.jackson.dataformat.cbor.CBORFactory;
import tools.jackson.dataformat.cbor.CBORParser;

/**
 * Reads the encoding of Redis 8.8: one string of CBOR (RFC 8949). An array of numbers of one type is a tagged string of bytes,
 * little-endian, as in RFC 8746.
 */
final class Cbor {
    private static final CBORFactory FACTORY = CBORFactory.builder()
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxNameLength(JsonDocument.MAX_LENGTH)
                    .maxStringLength(JsonDocument.MAX_LENGTH)
                    .build())
            .disable(TokenStreamFactory.Feature.CANONICALIZE_PROPERTY_NAMES)
            .build();

    /** RedisJSON's own tag, as the RFC has none for this type. */
    private static final int BF16_ARRAY = 0x10000;

    private Cbor() {}

    static Slice toJson(ValueInput in) {
        Slice cbor = in.readString();
        Transcript out = new Transcript(in);
        try (CBORParser parser = (CBORParser)
                FACTORY.createParser(ObjectReadContext.empty(), cbor.array(), cbor.offset(), cbor.length())) {
            for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
                switch (token) {
                    case START_OBJECT, START_ARRAY -> out.open(token == JsonToken.START_OBJECT);
                    case END_OBJECT, END_ARRAY -> out.close(token == JsonToken.END_OBJECT);
                    case PROPERTY_NAME -> out.name(parser.currentName().getBytes(UTF_8));
                    case VALUE_STRING ->
                        out.add(JsonValue.ofString(parser.getString().getBytes(UTF_8)));
                    case VALUE_NUMBER_INT -> out.add(Numbers.of(parser.getBigIntegerValue()));
                    case VALUE_NUMBER_FLOAT -> out.add(parser.getDoubleValue());
                    case VALUE_TRUE -> out.add(JsonValue.TRUE);
                    case VALUE_FALSE -> out.add(JsonValue.FALSE);
                    case VALUE_NULL -> out.add(JsonValue.NULL);
                    default -> typedArray(parser.getCurrentTag(), parser.getBinaryValue(), in, out);
                }
            }
        }
        return out.text();
    }

    private static void typedArray(int tag, byte[] bytes, ValueInput in, Transcript out) {
        FloatType floats = switch (tag) {
            case BF16_ARRAY -> FloatType.BF16;
            case 84 -> FloatType.FP16;
            case 85 -> FloatType.FP32;
            case 86 -> FloatType.FP64;
            default -> null;
        };
        boolean unsigned = tag == 64 || (tag >= 69 && tag <= 71);
        boolean signed = tag == 72 || (tag >= 77 && tag <= 79);
        // The lowest two bits of a tag give the width.
        int width = (floats == null ? 1 : 2) << (tag & 3);
        in.check(
                (floats != null || unsigned || signed) && bytes.length % width == 0,
                "an array of numbers is malformed");
        out.open(false);
        for (int at = 0; at < bytes.length; at += width) {
            long bits = signed ? bytes[at + width - 1] : bytes[at + width - 1] & 0xff;
            for (int i = width - 2; i >= 0; i--) {
                bits = bits << Byte.SIZE | (bytes[at + i] & 0xff);
            }
            if (floats != null) {
                out.add(floats.shorten(floats.fromBits(bits)));
            } else {
                out.add(
                        unsigned && bits < 0
                                ? Numbers.of(new BigInteger(Long.toUnsignedString(bits)))
                                : Numbers.of(bits));
            }
        }
        out.close(false);
    }
}
