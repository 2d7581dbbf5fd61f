package dev.cinnabar.search.internal.schema;

import dev.cinnabar.search.internal.base.Arguments;
import dev.cinnabar.search.internal.base.Errors;
import java.util.Arrays;
import java.util.Set;

/**
 * How a vector field is stored and searched.
 *
 * @param links the most neighbours that a vector has in the graph, M
 * @param epsilon how far past its radius a range query looks
 */
public record VectorSpec(
        String algorithm,
        ElementType elementType,
        int dimensions,
        Metric metric,
        int links,
        int efConstruction,
        int efRuntime,
        double epsilon) {
    public static final int MAX_DIMENSIONS = 32_768;

    /** Lucene's limits. */
    private static final int MAX_LINKS = 512;

    private static final int MAX_EF_CONSTRUCTION = 3200;

    public enum Metric {
        L2,
        IP,
        COSINE
    }

    public boolean hasGraph() {
        return !algorithm.equals("FLAT");
    }

    public int bytes() {
        return dimensions * elementType.bytes();
    }

    static VectorSpec parse(Arguments arguments) {
        String algorithm = arguments.keyword("VECTOR");
        if (!Set.of("FLAT", "HNSW", "SVS-VAMANA").contains(algorithm)) {
            throw Errors.badArgument("vector similarity algorithm", Errors.quote(algorithm));
        }
        ElementType type = null;
        Metric metric = null;
        int dimensions = 0;
        int links = 16;
        int efConstruction = 100;
        int efRuntime = 100;
        double epsilon = 0.01;
        Arguments options = arguments.counted(algorithm);
        while (options.hasNext()) {
            String option = options.keyword(algorithm);
            switch (option) {
                case "TYPE" -> type = constant(ElementType.values(), option, options);
                case "DISTANCE_METRIC" -> metric = constant(Metric.values(), option, options);
                case "DIM" -> dimensions = (int) options.integer(option, 1, MAX_DIMENSIONS);
                case "M" -> links = (int) options.integer(option, 2, MAX_LINKS);
                // The lowest layer of the graph has twice M.
                case "GRAPH_MAX_DEGREE" -> links = (int) options.integer(option, 4, 2 * MAX_LINKS) / 2;
                case "EF_CONSTRUCTION", "CONSTRUCTION_WINDOW_SIZE" ->
                    efConstruction = (int) options.integer(option, 1, MAX_EF_CONSTRUCTION);
                case "EF_RUNTIME", "SEARCH_WINDOW_SIZE" ->
                    efRuntime = (int) options.integer(option, 1, Integer.MAX_VALUE);
                case "EPSILON" -> epsilon = options.number(option, 0, Double.POSITIVE_INFINITY);
                // Hints on how to allocate memory, which Lucene does not need.
                case "INITIAL_CAP", "BLOCK_SIZE" -> options.size(option);
                case "COMPRESSION", "TRAINING_THRESHOLD", "REDUCE" -> throw Errors.unsupported(option);
                default -> throw Errors.unknownArgument(option);
            }
        }
        if (type == null || metric == null || dimensions == 0) {
            throw Errors.of("Missing mandatory parameter: a vector field needs TYPE, DIM and DISTANCE_METRIC");
        }
        return new VectorSpec(algorithm, type, dimensions, metric, links, efConstruction, efRuntime, epsilon);
    }

    private static <E extends Enum<E>> E constant(E[] constants, String option, Arguments options) {
        for (E constant : constants) {
            if (options.accept(constant.name())) {
                return constant;
            }
        }
        throw Errors.badArgument(option, "Expected one of " + Arrays.toString(constants));
    }
}
