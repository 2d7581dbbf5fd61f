package dev.cinnabar.server.internal.probabilistic;

import dev.cinnabar.server.extension.DataType;
import dev.cinnabar.server.extension.ValueInput;
import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * A merging t-digest (Dunning and Ertl, 2019): the observations as centroids, each a mean and a weight, which are light near both
 * ends so that extreme quantiles stay accurate.
 *
 * <p>New observations wait unsorted behind the centroids. A query only sorts them in, as centroids of weight one, and centroids are
 * combined only when the capacity is reached. So reading never changes what is stored, and replicas stay equal to their primary.
 *
 * <p>It is stored as RedisBloom does: the compression, the least and the greatest value, the capacity, the number of centroids, a
 * zero, the number of compressions, the total weight, a zero weight, all means, and all weights.
 */
final class TDigest {
    /** The capacity must fit in an array. */
    static final int MAX_COMPRESSION = 1 << 28;

    /** Weights are stored as doubles, which are exact up to here. */
    static final long MAX_WEIGHT = 1L << 53;

    static final int CENTROID_BYTES = 16;
    private static final int OWN_BYTES = 96;
    private static final int FIRST_LENGTH = 8;

    static final DataType<TDigest> TYPE = new ListedType<>("TDIS-TYPE", 0) {
        @Override
        public long bytes(TDigest digest) {
            return OWN_BYTES + (long) CENTROID_BYTES * digest.means.length;
        }

        @Override
        public TDigest copy(TDigest digest) {
            TDigest copy = new TDigest(digest.compression);
            copy.absorb(digest);
            copy.compressions = digest.compressions;
            return copy;
        }

        @Override
        void list(TDigest digest, Items out) {
            digest.sort();
            out.reals(digest.compression, digest.min, digest.max);
            out.numbers(digest.capacity(), digest.size, 0, digest.compressions);
            out.reals((double) digest.weight(), 0);
            out.reals(Arrays.copyOf(digest.means, digest.size));
            out.reals(IntStream.range(0, digest.size)
                    .mapToDouble(i -> (double) digest.weightOf(i))
                    .toArray());
        }

        @Override
        public TDigest read(ValueInput in, int version) {
            double compression = in.readDouble();
            in.check(compression >= 1 && compression <= MAX_COMPRESSION, "its compression is out of range");
            TDigest digest = new TDigest((int) compression);
            double min = in.readDouble();
            double max = in.readDouble();
            in.readLong(); // the capacity
            long size = in.readLong(0, digest.capacity());
            in.readLong(0, 0);
            digest.compressions = in.readLong();
            in.readDouble(); // the sum of the weights
            in.readDouble();
            for (int i = 0; i < size; i++) {
                double mean = in.readDouble();
                in.check(Double.isFinite(mean), "a mean is not finite");
                // RedisBloom's rounding can leave a mean just below the one before it.
                digest.append(Math.max(mean, digest.max));
            }
            digest.ends = new long[digest.size];
            for (; digest.sorted < size; digest.sorted++) {
                double weight = in.readDouble();
                in.check(
                        weight >= 1 && weight <= (double) (MAX_WEIGHT - digest.sortedWeight()),
                        "a weight is out of range");
                digest.ends[digest.sorted] = digest.sortedWeight() + (long) weight;
            }
            if (size > 0) {
                in.check(Double.isFinite(min) && Double.isFinite(max), "its bounds are not finite");
                digest.min = Math.min(min, digest.min);
                digest.max = Math.max(max, digest.max);
            }
            digest.compressIfFull();
            return digest;
        }
    };

    final int compression;

    /** The first {@link #sorted} are centroids in order, and the rest up to {@link #size} are single observations. */
    private double[] means = {};

    /** For each centroid, the weight up to and including it. */
    private long[] ends = {};

    private int sorted;
    private int size;
    private double min = Double.MAX_VALUE;
    private double max = -Double.MAX_VALUE;
    private long compressions;

    TDigest(int compression) {
        this.compression = compression;
    }

    int capacity() {
        return 6 * compression + 10;
    }

    int centroids() {
        return sorted;
    }

    int unsorted() {
        return size - sorted;
    }

    long sortedWeight() {
        return startOf(sorted);
    }

    long weight() {
        return sortedWeight() + unsorted();
    }

    long compressions() {
        return compressions;
    }

    double min() {
        return size == 0 ? Double.NaN : min;
    }

    double max() {
        return size == 0 ? Double.NaN : max;
    }

    private long startOf(int centroid) {
        return centroid == 0 ? 0 : ends[centroid - 1];
    }

    private long weightOf(int centroid) {
        return ends[centroid] - startOf(centroid);
    }

    void add(double value) {
        append(value + 0.0); // makes -0.0 positive, as the order of two zeros would depend on when they were sorted
        compressIfFull();
    }

    private void append(double value) {
        if (size == means.length) {
            means = Arrays.copyOf(means, (int) Math.min(capacity(), Math.max(FIRST_LENGTH, 2L * size)));
        }
        means[size++] = value;
        min = Math.min(min, value);
        max = Math.max(max, value);
    }

    /** Sorts the new observations in among the centroids, each after any centroid with the same mean. */
    private void sort() {
        if (sorted == size) {
            return;
        }
        double[] waiting = Arrays.copyOfRange(means, sorted, size);
        Arrays.sort(waiting);
        if (ends.length < size) {
            ends = Arrays.copyOf(ends, means.length);
        }
        for (int old = sorted, left = waiting.length; left > 0; ) {
            int to = old + left - 1;
            ends[to] = startOf(old) + left;
            means[to] = old > 0 && means[old - 1] > waiting[left - 1] ? means[--old] : waiting[--left];
        }
        sorted = size;
    }

    /** Adds another digest's centroids. The sum of their weights must be at most {@link #MAX_WEIGHT}. */
    void absorb(TDigest other) {
        sort();
        other.sort();
        min = Math.min(min, other.min);
        max = Math.max(max, other.max);
        if (other.weight() == other.size) {
            // The other digest has combined nothing yet, so its observations are added one by one.
            Arrays.stream(other.means, 0, other.size).forEach(this::add);
            return;
        }
        double[] allMeans = new double[size + other.size];
        long[] allEnds = new long[allMeans.length];
        for (int ours = 0, theirs = 0; ours + theirs < allMeans.length; ) {
            int to = ours + theirs;
            boolean takesOurs = theirs == other.size || (ours < size && means[ours] <= other.means[theirs]);
            allMeans[to] = takesOurs ? means[ours++] : other.means[theirs++];
            allEnds[to] = startOf(ours) + other.startOf(theirs);
        }
        means = allMeans;
        ends = allEnds;
        size = means.length;
        sorted = size;
        compressIfFull();
    }

    /** RedisBloom cannot add to a digest that it has loaded with fewer than two free places. */
    private void compressIfFull() {
        if (size < capacity() - 1) {
            return;
        }
        sort();
        // The paper's scale function k2, at three times the compression, since there is room for six times as many
        // centroids.
        double slack = (4 * StrictMath.log(Math.max(1, (double) weight() / compression)) + 24) / (3.0 * compression);
        for (; size > capacity() / 2; slack *= 2) {
            combine(slack);
        }
        compressions++;
        if (means.length > capacity()) {
            means = Arrays.copyOf(means, capacity());
            ends = Arrays.copyOf(ends, capacity());
        }
    }

    /** Combines neighbours while the result weighs at most slack × q × (1 - q) of the whole, at the quantile q of either edge. */
    private void combine(double slack) {
        double total = (double) weight();
        int last = 0;
        for (int next = 1; next < size; next++) {
            double start = (double) startOf(last);
            double end = (double) ends[next];
            if ((end - start) * total <= slack * Math.min(start * (total - start), end * (total - end))) {
                means[last] = between(means[last], means[next], (end - (double) ends[last]) / (end - start));
            } else {
                means[++last] = means[next];
            }
            ends[last] = ends[next];
        }
        size = last + 1;
        sorted = size;
    }

    /** Never leaves the range, whatever the rounding, and cannot overflow. */
    private static double between(double low, double high, double part) {
        return Math.max(low, Math.min(high, low * (1 - part) + high * part));
    }

    /*
     * Estimates run along straight lines between points. A centroid's point is its mean at the middle of its weight, but a single
     * observation is known exactly and so spans all of its weight. Before the first centroid is the minimum, after the last the maximum.
     */

    private double positionAfter(int centroid) {
        return centroid < 0
                ? 0
                : (double) ends[centroid] - (weightOf(centroid) == 1 ? 0 : (double) weightOf(centroid) / 2);
    }

    private double positionBefore(int centroid) {
        return (double) startOf(centroid)
                + (centroid == size || weightOf(centroid) == 1 ? 0 : (double) weightOf(centroid) / 2);
    }

    private double meanOf(int centroid) {
        return centroid < 0 ? min : centroid == size ? max : means[centroid];
    }

    /** The value that has this much weight below it. The digest must not be empty. */
    double valueAt(double position) {
        sort();
        if (position < 1 || position >= (double) (weight() - 1)) {
            return position < 1 ? min : max;
        }
        int found = Arrays.binarySearch(ends, 0, size, (long) position);
        int centroid = found < 0 ? -found - 1 : found + 1;
        if (weightOf(centroid) == 1) {
            return means[centroid];
        }
        int after = position < positionBefore(centroid) ? centroid : centroid + 1;
        double from = positionAfter(after - 1);
        return between(meanOf(after - 1), meanOf(after), (position - from) / (positionBefore(after) - from));
    }

    /** The weight below a value, with half of the weight at it. The digest must not be empty. */
    double weightBelow(double value) {
        sort();
        if (value < min || value > max) {
            return value < min ? 0 : (double) weight();
        }
        int first = countBelow(value);
        int end = countBelow(Math.nextUp(value));
        if (end > first) {
            return (double) (startOf(first) + startOf(end)) / 2;
        }
        double low = meanOf(first - 1) / 2;
        double span = meanOf(first) / 2 - low;
        return between(positionAfter(first - 1), positionBefore(first), span == 0 ? 0.5 : (value / 2 - low) / span);
    }

    private int countBelow(double value) {
        int low = 0;
        for (int high = size; low < high; ) {
            int middle = (low + high) >>> 1;
            if (means[middle] < value) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }

    /** The mean of the observations between two quantiles, with those that the cuts fall in. */
    double trimmedMean(double low, double high) {
        sort();
        long from = (long) Math.floor((double) weight() * low);
        long to = (long) Math.ceil((double) weight() * high);
        double sum = 0;
        double scaled = 0;
        for (int i = 0; i < size; i++) {
            double inside = (double) Math.max(0, Math.min(to, ends[i]) - Math.max(from, startOf(i)));
            sum += means[i] * inside;
            scaled += means[i] * (inside / (double) (to - from));
        }
        // The plain sum rounds less, but can overflow.
        return Double.isFinite(sum) ? sum / (double) (to - from) : scaled;
    }
}
