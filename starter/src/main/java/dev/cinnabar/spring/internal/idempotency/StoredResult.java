package dev.cinnabar.spring.internal.idempotency;

import dev.cinnabar.toolkit.Codec;
import dev.cinnabar.toolkit.CodecException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The forms in which an idempotent method's result is kept. Each may be missing.
 *
 * <p>A result that has only its plain form is stored as that. Otherwise it is {@link #MAGIC}, a byte that is 1 for a
 * null result, and each form as a length of four bytes (-1 if it is missing) and its bytes.
 *
 * @param plain by the client's codecs, usually JSON, which outlives a change of the class
 * @param exact the object with its real classes and all its fields
 * @param response what a controller's result was rendered as
 */
@SuppressWarnings("ArrayRecordComponent") // It is never compared.
record StoredResult(boolean isNull, byte @Nullable [] plain, byte @Nullable [] exact, byte @Nullable [] response) {
    static final StoredResult NULL = new StoredResult(true, null, null, null);
    static final Codec<StoredResult> CODEC = Codec.of(StoredResult::toBytes, StoredResult::fromBytes);
    private static final byte[] MAGIC = {0, (byte) 0xC1, 'r', 'e', 's', 1};

    StoredResult withResponse(byte[] rendered) {
        return new StoredResult(isNull, plain, exact, rendered);
    }

    private byte[] toBytes() {
        if (plain != null && exact == null && response == null) {
            return plain;
        }
        int size = Stream.of(plain, exact, response)
                .mapToInt(form -> Integer.BYTES + (form == null ? 0 : form.length))
                .sum();
        ByteBuffer bytes =
                ByteBuffer.allocate(MAGIC.length + 1 + size).put(MAGIC).put((byte) (isNull ? 1 : 0));
        put(bytes, plain);
        put(bytes, exact);
        put(bytes, response);
        return bytes.array();
    }

    private static void put(ByteBuffer bytes, byte @Nullable [] form) {
        if (form == null) {
            bytes.putInt(-1);
        } else {
            bytes.putInt(form.length).put(form);
        }
    }

    private static StoredResult fromBytes(byte[] stored) {
        if (Arrays.mismatch(stored, MAGIC) != MAGIC.length) {
            return new StoredResult(false, stored, null, null);
        }
        ByteBuffer bytes = ByteBuffer.wrap(stored).position(MAGIC.length);
        return new StoredResult(bytes.get() == 1, take(bytes), take(bytes), take(bytes));
    }

    private static byte @Nullable [] take(ByteBuffer bytes) {
        int length = bytes.getInt();
        if (length == -1) {
            return null;
        } else if (length < 0 || length > bytes.remaining()) {
            throw new CodecException("The stored result is damaged", null);
        }
        byte[] form = new byte[length];
        bytes.get(form);
        return form;
    }
}
