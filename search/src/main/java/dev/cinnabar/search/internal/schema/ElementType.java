package dev.cinnabar.search.internal.schema;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** How clients encode the numbers of a vector, in little-endian order. The index holds them all as floats. */
public enum ElementType {
    FLOAT32(4),
    FLOAT64(8),
    FLOAT16(2),
    BFLOAT16(2),
    INT8(1),
    UINT8(1);

    private final int bytes;

    ElementType(int bytes) {
        this.bytes = bytes;
    }

    public int bytes() {
        return bytes;
    }

    public float[] decode(byte[] blob) {
        ByteBuffer in = ByteBuffer.wrap(blob).order(ByteOrder.LITTLE_ENDIAN);
        float[] vector = new float[blob.length / bytes];
        if (this == FLOAT32) {
            in.asFloatBuffer().get(vector);
            return vector;
        }
        for (int i = 0; i < vector.length; i++) {
            vector[i] = switch (this) {
                case FLOAT32 -> in.getFloat();
                case FLOAT64 -> (float) in.getDouble();
                case FLOAT16 -> fromHalf(in.getShort());
                case BFLOAT16 -> Float.intBitsToFloat(in.getShort() << 16);
                case INT8 -> in.get();
                case UINT8 -> in.get() & 0xFF;
            };
        }
        return vector;
    }

    /** Returns a vector as {@link #FLOAT32}. */
    public static byte[] encode(float[] vector) {
        ByteBuffer out = ByteBuffer.allocate(vector.length * Float.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        out.asFloatBuffer().put(vector);
        return out.array();
    }

    private static float fromHalf(short half) {
        int exponent = (half >> 10) & 0x1F;
        int fraction = half & 0x3FF;
        float size = exponent == 0x1F
                ? Float.NaN
                : exponent == 0
                        ? Math.scalb((float) fraction, -24)
                        : Math.scalb((float) (fraction | 0x400), exponent - 25);
        return half < 0 ? -size : size;
    }
}
