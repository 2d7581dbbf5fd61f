package dev.cinnabar.server.internal.command.geo;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Heap;
import dev.cinnabar.server.internal.storage.value.Cursor;
import dev.cinnabar.server.internal.storage.value.SortedSetValue;
import java.util.ArrayList;
import java.util.List;

/**
 * Finds the members in a shape. It takes a grid so coarse that three by three cells cover the shape, and splits a
 * crowded cell into quarters for as long as that lets it skip some. Ranks tell how crowded a cell is without reading it.
 */
final class Search {
    /** Columns and rows from the centre's cell, in the order in which Valkey's unsorted replies have them. */
    private static final int[][] NEIGHBOURS = {
        {0, 0}, {0, 1}, {0, -1}, {1, 0}, {-1, 0}, {1, 1}, {-1, 1}, {1, -1}, {-1, -1}
    };

    private static final long CELLS = 1L << Point.LEVELS;
    private static final double HALF_EQUATOR_METERS = 20037726.37;
    private static final int CROWDED = 64;

    /** A match with its view, and its places in the lists that sort it. */
    private static final int MATCH_BYTES = 96;

    /** {@code member} is a view of the set. */
    record Match(Bytes member, double score, double meters) {}

    private final List<Match> matches = new ArrayList<>();
    private final Heap.Tally matchBytes = new Heap.Tally();
    private final SortedSetValue set;
    private final Shape shape;
    private final Shape.Bounds bounds;
    private final long limit;
    private final long west;
    private final long east;
    private final long south;
    private final long north;

    private Search(SortedSetValue set, Shape shape, long limit) {
        this.set = set;
        this.shape = shape;
        this.limit = limit;
        bounds = shape.bounds();
        west = Point.cell(bounds.west(), Point.MAX_LONGITUDE);
        east = Point.cell(bounds.east(), Point.MAX_LONGITUDE);
        south = Math.max(0, Point.cell(bounds.south(), Point.MAX_LATITUDE));
        north = Math.min(CELLS - 1, Point.cell(bounds.north(), Point.MAX_LATITUDE));
    }

    /** Stops at {@code limit} matches. */
    static List<Match> within(SortedSetValue set, Shape shape, long limit) {
        Search search = new Search(set, shape, limit);
        search.run();
        return search.matches;
    }

    private void run() {
        long column = Point.cell(shape.center().longitude(), Point.MAX_LONGITUDE);
        long row = Math.max(south, Math.min(north, Point.cell(shape.center().latitude(), Point.MAX_LATITUDE)));
        int shift = Point.LEVELS - firstLevel();
        while (shift < Point.LEVELS - 1 && !(covers(column, west, east, shift) && covers(row, south, north, shift))) {
            shift++;
        }
        long wrap = (CELLS >> shift) - 1;
        for (int[] step : NEIGHBOURS) {
            // A grid of two by two wraps around, so a step left and a step right would visit the same cell twice.
            if (wrap > 1 || (step[0] >= 0 && step[1] >= 0)) {
                visit(((column >> shift) + step[0]) & wrap, ((row >> shift) + step[1]) & wrap, shift);
            }
        }
        if (east >= CELLS - 1 || west <= 0 || north == CELLS - 1) {
            // Points exactly on the eastern or northern edge have scores past the grid.
            read(set.countBelow(0x1p52, false), set.countBelow(0x1p54, false));
        }
    }

    /** Cells of two to four times the reach, and larger towards the poles, where they narrow. */
    private int firstLevel() {
        double latitude = Math.abs(shape.center().latitude());
        int doublings = Math.getExponent(HALF_EQUATOR_METERS / shape.reach());
        return Math.max(1, Math.min(Point.LEVELS, doublings - (latitude > 66 ? 1 : 0) - (latitude > 80 ? 1 : 0)));
    }

    private static boolean covers(long middle, long low, long high, int shift) {
        return (low >> shift) >= (middle >> shift) - 1 && (high >> shift) <= (middle >> shift) + 1;
    }

    private void visit(long column, long row, int shift) {
        long left = column << shift;
        long right = left + (1L << shift) - 1;
        long bottom = row << shift;
        long top = bottom + (1L << shift) - 1;
        boolean overlaps = (left <= east && right >= west) || right - CELLS >= west || left + CELLS <= east;
        if (!overlaps || bottom > north || top < south || matches.size() >= limit) {
            return;
        }
        long firstScore = Point.interleave(left, bottom);
        int from = set.countBelow((double) firstScore, false);
        int to = set.countBelow((double) (firstScore + (1L << (2 * shift))), false);
        boolean enclosed = left >= west && right <= east && bottom >= south && top <= north;
        if (to - from <= CROWDED || enclosed || shift == 0) {
            read(from, to);
            return;
        }
        for (int quarter = 0; quarter < 4; quarter++) {
            visit(2 * column + (quarter >> 1), 2 * row + (quarter & 1), shift - 1);
        }
    }

    private void read(int from, int to) {
        if (from == to) {
            return;
        }
        Cursor cursor = set.cursorAt(from, false);
        for (int rank = from; rank < to && matches.size() < limit && cursor.next(); rank++) {
            Point point = Point.ofScore(cursor.score());
            double meters = bounds.contains(point) ? shape.measure(point) : Shape.OUTSIDE;
            if (meters != Shape.OUTSIDE) {
                matchBytes.add(MATCH_BYTES);
                Bytes member = cursor.member();
                matches.add(new Match(member.slice(0, member.length()), cursor.score(), meters));
            }
        }
    }
}
