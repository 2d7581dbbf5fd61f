package dev.cinnabar.search;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.cinnabar.testing.RespClient.Reply;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class VectorTest extends WithServer {
    private final Random random = new Random(1);

    private float[] vector(int dimensions) {
        float[] vector = new float[dimensions];
        for (int i = 0; i < dimensions; i++) {
            vector[i] = (float) random.nextGaussian();
        }
        return vector;
    }

    private static double distance(String metric, float[] a, float[] b) {
        double dot = IntStream.range(0, a.length)
                .mapToDouble(i -> (double) a[i] * b[i])
                .sum();
        double aa = IntStream.range(0, a.length)
                .mapToDouble(i -> (double) a[i] * a[i])
                .sum();
        double bb = IntStream.range(0, a.length)
                .mapToDouble(i -> (double) b[i] * b[i])
                .sum();
        return metric.equals("L2") ? aa + bb - 2 * dot : metric.equals("IP") ? 1 - dot : 1 - dot / Math.sqrt(aa * bb);
    }

    @ParameterizedTest
    @CsvSource({"HNSW,L2,16,1500", "HNSW,IP,16,600", "HNSW,COSINE,3072,120", "FLAT,COSINE,16,300", "FLAT,L2,1536,100"})
    void agreesWithAScan(String algorithm, String metric, int dimensions, int size) {
        client.ok("FT.CREATE i SCHEMA n NUMERIC v VECTOR " + algorithm + " 6 TYPE FLOAT32 DIM " + dimensions
                + " DISTANCE_METRIC " + metric);
        float[][] all = new float[size][];
        for (int n = 0; n < size; n++) {
            all[n] = vector(dimensions);
            client.ok("HSET", n, "n", n, "v", all[n]);
        }
        int found = 0;
        int wanted = 0;
        for (int round = 0; round < 20; round++) {
            float[] query = vector(dimensions);
            int changed = random.nextInt(size);
            all[changed] = vector(dimensions);
            client.ok("HSET", changed, "v", all[changed]);
            int below = round % 2 == 0 ? size : 10 + random.nextInt(size - 10);
            double[] distances = Arrays.stream(all)
                    .mapToDouble(vector -> distance(metric, query, vector))
                    .toArray();
            List<Integer> best = IntStream.range(0, below)
                    .boxed()
                    .sorted(Comparator.comparingDouble(n -> distances[n]))
                    .toList();
            String filter = below == size ? "*" : "@n:[0 (" + below + "]";
            List<Reply> reply = client.ok(
                            "FT.SEARCH i",
                            filter + "=>[KNN 10 @v $q AS d]",
                            "PARAMS",
                            2,
                            "q",
                            query,
                            "RETURN",
                            1,
                            "d",
                            "DIALECT",
                            2)
                    .items();
            assertThat(reply).hasSize(21);
            double last = Double.NEGATIVE_INFINITY;
            for (int i = 1; i < reply.size(); i += 2) {
                int key = Integer.parseInt(reply.get(i).text());
                double given = Double.parseDouble(Client.pairs(reply.get(i + 1)).get("d"));
                assertThat(key).isLessThan(below);
                assertThat(given)
                        .isCloseTo(distances[key], within(1e-4 * (1 + Math.abs(given))))
                        .isGreaterThanOrEqualTo(last);
                last = given;
                found += best.subList(0, 10).contains(key) ? 1 : 0;
            }
            wanted += 10;
            if (below == size && !metric.equals("IP")) {
                double radius = (distances[best.get(4)] + distances[best.get(5)]) / 2;
                String near = client.find(
                        "@v:[VECTOR_RANGE $r $q]=>{$YIELD_DISTANCE_AS: d}",
                        "SORTBY d DIALECT 2 PARAMS 4 r " + radius + " q",
                        query);
                List<Integer> keys =
                        Arrays.stream(near.split(" ")).map(Integer::valueOf).toList();
                assertThat(best.subList(0, 5)).containsSubsequence(keys);
                found += keys.size();
                wanted += 5;
            }
        }
        assertThat((double) found / wanted).isGreaterThanOrEqualTo(algorithm.equals("FLAT") ? 1 : 0.95);
    }

    @Test
    void equalVectorsAreAllFound() {
        client.ok("FT.CREATE i SCHEMA v VECTOR HNSW 6 TYPE FLOAT32 DIM 2 DISTANCE_METRIC COSINE");
        IntStream.range(0, 400).forEach(n -> client.ok("HSET", n, "v", new float[] {1, 2}));
        assertThat(client.find("*=>[KNN 150 @v $q]", "DIALECT 2 PARAMS 2 q", new float[] {1, 2})
                        .split(" "))
                .hasSize(150);
    }

    @Test
    void awkwardVectors() {
        client.ok("FT.CREATE i SCHEMA v VECTOR HNSW 6 TYPE FLOAT32 DIM 2 DISTANCE_METRIC L2");
        client.ok("HSET huge v", new float[] {3e30f, 3e30f});
        client.ok("HSET zero v", new float[] {0, 0});
        client.ok("HSET nan v", new float[] {Float.NaN, 0});
        client.ok("HSET short v", new float[] {1});
        assertThat(client.find("*=>[KNN 9 @v $q]", "DIALECT 2 PARAMS 2 q", new float[] {2e30f, 2e30f}))
                .isEqualTo("huge zero");
        assertThat(client.find("*=>[KNN 9 @v $q]", "DIALECT 2 PARAMS 2 q", new float[] {1}))
                .contains("blob size (4)");
    }

    @Test
    void halfFloatsAndSeveralVectorsInADocument() {
        client.ok("FT.CREATE i ON JSON SCHEMA $.parts[*] AS v VECTOR HNSW 6 TYPE FLOAT16 DIM 2 DISTANCE_METRIC L2");
        client.ok("JSON.SET a $ {\"parts\":[[9,9],[1,-2.5]]}");
        client.ok("JSON.SET b $ {\"parts\":[[1,0]]}");
        byte[] oneAndMinusTwo = {0, 0x3C, 0, (byte) 0xC0};
        assertThat(client.run(
                        "FT.SEARCH i",
                        "*=>[KNN 2 @v $q]",
                        "RETURN",
                        1,
                        "__v_score",
                        "DIALECT",
                        2,
                        "PARAMS",
                        2,
                        "q",
                        oneAndMinusTwo))
                .isEqualTo("[:2, \"a\", [\"__v_score\", \"0.25\"], \"b\", [\"__v_score\", \"4\"]]");
    }
}
