package dev.cinnabar.search.internal.query;

import dev.cinnabar.search.internal.base.Errors;
import dev.cinnabar.search.internal.base.Numbers;
import dev.cinnabar.search.internal.schema.Attribute;
import dev.cinnabar.search.internal.schema.VectorSpec;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The vector of a KNN or range query, and its options, which only the parser sets. */
public final class VectorClause {
    private final Attribute field;
    private final byte[] blob;
    private @Nullable String distanceName;
    private int efRuntime;
    private double epsilon;

    public VectorClause(Attribute field, byte[] blob, @Nullable String distanceName) {
        this.field = field;
        this.blob = blob;
        this.distanceName = distanceName;
        efRuntime = field.vector().efRuntime();
        epsilon = field.vector().epsilon();
    }

    public void set(String option, String value) {
        switch (option.toUpperCase(Locale.ROOT)) {
            case "AS", "YIELD_DISTANCE_AS" -> distanceName = value;
            case "EF_RUNTIME", "SEARCH_WINDOW_SIZE" ->
                efRuntime = (int) Numbers.integer(option, value, 1, Integer.MAX_VALUE);
            case "EPSILON" -> epsilon = Numbers.number(option, value, 0, Double.POSITIVE_INFINITY);
            case "HYBRID_POLICY" -> {
                if (value.equalsIgnoreCase("ADHOC_BF")) {
                    efRuntime = Integer.MAX_VALUE;
                } else if (!value.equalsIgnoreCase("BATCHES")) {
                    throw Errors.badArgument(option, "Expected BATCHES or ADHOC_BF");
                }
            }
            // Lucene applies a filter while it walks the graph, so there are no batches to size.
            case "BATCH_SIZE" -> Numbers.integer(option, value, 1, Long.MAX_VALUE);
            default -> throw Errors.unsupported("The vector option " + Errors.quote(option));
        }
    }

    public Attribute field() {
        return field;
    }

    public float[] vector() {
        VectorSpec spec = field.vector();
        if (blob.length != spec.bytes()) {
            throw Errors.of("Error parsing vector similarity query: query vector blob size (" + blob.length
                    + ") does not match index's expected size (" + spec.bytes() + ").");
        }
        return spec.elementType().decode(blob);
    }

    public @Nullable String distanceName() {
        return distanceName;
    }

    public int efRuntime() {
        return efRuntime;
    }

    public double epsilon() {
        return epsilon;
    }
}
