package dev.cinnabar.json.internal.document;

import dev.cinnabar.server.extension.ErrorReply;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import tools.jackson.core.io.NumberOutput;

/** The precisions that JSON.SET's FPHA option can give to arrays of numbers. */
public enum FloatType {
    FP16("F16", 10, 15),
    BF16("BF16", 7, 127),
    FP32("F32", 23, 127),
    FP64("F64", 52, 1023);

    private final String label;
    private final int fractionBits;
    private final int maxExponent;

    FloatType(String label, int fractionBits, int maxExponent) {
        this.label = label;
        this.fractionBits = fractionBits;
        this.maxExponent = maxExponent;
    }

    /** The double with the fewest digits that this type cannot tell from {@code value}. */
    public double shorten(double value) {
        double rounded = round(value);
        if (Math.getExponent(rounded) > maxExponent) {
            throw new ErrorReply("value out of range for " + label);
        }
        if (this == FP64 || rounded == 0) {
            return rounded;
        }
        if (this == FP32) {
            return Double.parseDouble(NumberOutput.toString((float) rounded, true));
        }
        BigDecimal exact = new BigDecimal(rounded);
        for (int digits = 1; ; digits++) {
            double candidate =
                    exact.round(new MathContext(digits, RoundingMode.HALF_UP)).doubleValue();
            if (round(candidate) == rounded) {
                return candidate;
            }
        }
    }

    private double round(double value) {
        int step = Math.max(Math.getExponent(value), 1 - maxExponent) - fractionBits;
        return Math.scalb(Math.rint(Math.scalb(value, -step)), step);
    }

    /** Decodes IEEE 754 bits of this width. An infinity or a NaN gives a number that {@link #shorten} refuses. */
    public double fromBits(long bits) {
        int exponents = 2 * (maxExponent + 1);
        long fraction = bits & ((1L << fractionBits) - 1);
        int exponent = (int) (bits >>> fractionBits) & (exponents - 1);
        long significand = exponent == 0 ? fraction : fraction | 1L << fractionBits;
        double magnitude = Math.scalb((double) significand, Math.max(exponent, 1) - maxExponent - fractionBits);
        return (bits >>> fractionBits & exponents) == 0 ? magnitude : -magnitude;
    }
}
