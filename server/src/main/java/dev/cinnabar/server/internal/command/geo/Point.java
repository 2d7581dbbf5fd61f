package dev.cinnabar.server.internal.command.geo;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.command.core.Scores;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.storage.value.SortedSetValue;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A place, in degrees. Its score interleaves its column and row in a grid of 2^26 by 2^26 cells, so each cell of any
 * coarser grid is one range of scores.
 */
record Point(double longitude, double latitude) {
    static final int LEVELS = 26;
    static final double MAX_LONGITUDE = 180;
    static final double MAX_LATITUDE = 85.05112878;
    static final double EARTH_RADIUS_METERS = 6372797.560856;

    private static final String ALPHABET = "0123456789bcdefghjkmnpqrstuvwxyz";
    private static final double CELLS = 1 << LEVELS;
    private static final double RADIANS_PER_DEGREE = Math.PI / 180;

    /** Reads the two arguments from {@code at}. */
    static Point parse(Session client, Args args, int at, boolean writes) {
        double longitude = Scores.parse(client, args.at(at), writes, Errors.NOT_A_FLOAT);
        double latitude = Scores.parse(client, args.at(at + 1), writes, Errors.NOT_A_FLOAT);
        if (Math.abs(longitude) > MAX_LONGITUDE || Math.abs(latitude) > MAX_LATITUDE) {
            throw Errors.of(String.format(Locale.ROOT, "invalid longitude,latitude pair %f,%f", longitude, latitude)
                    .replace("Infinity", "inf"));
        }
        return new Point(longitude, latitude);
    }

    /** The middle of the cell that a score names. */
    static Point ofScore(double score) {
        long bits = (long) score;
        return new Point(middle(gather(bits >>> 1), MAX_LONGITUDE), middle(gather(bits), MAX_LATITUDE));
    }

    /** A member's place, or null if the set or the member is missing. */
    static @Nullable Point ofMember(@Nullable SortedSetValue set, Bytes member) {
        double score = set == null ? Double.NaN : set.score(member);
        return Double.isNaN(score) ? null : ofScore(score);
    }

    long score() {
        return interleave(cell(longitude, MAX_LONGITUDE), cell(latitude, MAX_LATITUDE));
    }

    /** The standard geohash, whose grid reaches the poles. Of its eleven letters the last is only padding. */
    String geohash() {
        long bits = interleave(cell(longitude, MAX_LONGITUDE), cell(latitude, 90));
        StringBuilder letters = new StringBuilder();
        for (int shift = 2 * LEVELS - 5; shift >= 0; shift -= 5) {
            letters.append(ALPHABET.charAt((int) (bits >> shift) & 31));
        }
        return letters.append('0').toString();
    }

    /** The great-circle distance, by the haversine formula. */
    double metersTo(Point other) {
        double across = Math.sin((radians(other.longitude) - radians(longitude)) / 2);
        if (Math.abs(across) <= 1e-15) {
            return metersToLatitude(other.latitude);
        }
        double up = Math.sin((radians(other.latitude) - radians(latitude)) / 2);
        double cosines = Math.cos(radians(latitude)) * Math.cos(radians(other.latitude));
        return 2 * EARTH_RADIUS_METERS * arcSine(Math.sqrt(Math.min(1, up * up + cosines * across * across)));
    }

    double metersToLatitude(double otherLatitude) {
        return EARTH_RADIUS_METERS * Math.abs(radians(otherLatitude) - radians(latitude));
    }

    static double radians(double degrees) {
        return degrees * RADIANS_PER_DEGREE;
    }

    /** Java 17 leaves the JVM for {@link Math#asin}. Up to some 400 km the series is as exact, and far quicker. */
    private static double arcSine(double x) {
        if (x > 0x1p-5) {
            return Math.asin(x);
        }
        double s = x * x;
        return x + x * s * (1.0 / 6 + s * (3.0 / 40 + s * (5.0 / 112 + s * (35.0 / 1152 + s * (63.0 / 2816)))));
    }

    /** The column or row of a coordinate that runs from minus {@code max} to {@code max}; off the grid beyond that. */
    static long cell(double degrees, double max) {
        return (long) Math.floor((degrees + max) / (2 * max) * CELLS);
    }

    private static double middle(long cell, double max) {
        double low = -max + (double) cell / CELLS * (2 * max);
        double high = -max + (double) (cell + 1) / CELLS * (2 * max);
        return Math.min(max, (low + high) / 2);
    }

    static long interleave(long column, long row) {
        return (spread(column) << 1) | spread(row);
    }

    private static long spread(long value) {
        long bits = (value | (value << 16)) & 0x0000FFFF0000FFFFL;
        bits = (bits | (bits << 8)) & 0x00FF00FF00FF00FFL;
        bits = (bits | (bits << 4)) & 0x0F0F0F0F0F0F0F0FL;
        bits = (bits | (bits << 2)) & 0x3333333333333333L;
        return (bits | (bits << 1)) & 0x5555555555555555L;
    }

    private static long gather(long value) {
        long bits = value & 0x5555555555555555L;
        bits = (bits | (bits >>> 1)) & 0x3333333333333333L;
        bits = (bits | (bits >>> 2)) & 0x0F0F0F0F0F0F0F0FL;
        bits = (bits | (bits >>> 4)) & 0x00FF00FF00FF00FFL;
        bits = (bits | (bits >>> 8)) & 0x0000FFFF0000FFFFL;
        return (bits | (bits >>> 16)) & 0xFFFFFFFFL;
    }
}
