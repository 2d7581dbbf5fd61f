package dev.cinnabar.server.internal.command.geo;

import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.stream.DoubleStream;

/** An area to search. */
sealed interface Shape {
    /** What {@link #measure} gives for a point that is not in the shape. */
    double OUTSIDE = -1;

    /** The point from which distances are measured. */
    Point center();

    Bounds bounds();

    /** About how far the shape reaches from its centre, in metres. */
    double reach();

    /** The metres from the centre to a point in the shape, or {@link #OUTSIDE}. */
    double measure(Point point);

    /** Degrees that enclose a shape. West and east run past 180 where it crosses that meridian. */
    record Bounds(double west, double south, double east, double north) {
        /** A millimetre, so that rounding loses no point on the edge. */
        private static final double MARGIN_DEGREES = 1e-8;

        static Bounds around(Point center, double halfWidthRadians, double halfHeightRadians) {
            double across = Math.min(180, Math.toDegrees(halfWidthRadians)) + MARGIN_DEGREES;
            double up = Math.min(180, Math.toDegrees(halfHeightRadians)) + MARGIN_DEGREES;
            return new Bounds(
                    center.longitude() - across,
                    center.latitude() - up,
                    center.longitude() + across,
                    center.latitude() + up);
        }

        boolean contains(Point point) {
            double x = point.longitude();
            return point.latitude() >= south
                    && point.latitude() <= north
                    && ((x >= west && x <= east) || x - 360 >= west || x + 360 <= east);
        }
    }

    /** The cosine of the latitude farthest from the equator that lies within {@code radians} of the centre. */
    private static double narrowestParallel(Point center, double radians) {
        return Math.cos(Math.min(Math.PI / 2, Point.radians(Math.abs(center.latitude())) + radians));
    }

    /** The points within some metres. */
    record Circle(Point center, double reach) implements Shape {
        @Override
        public Bounds bounds() {
            double angle = reach / Point.EARTH_RADIUS_METERS;
            return Bounds.around(center, angle / narrowestParallel(center, angle), angle);
        }

        @Override
        public double measure(Point point) {
            double meters = center.metersTo(point);
            return meters <= reach ? meters : OUTSIDE;
        }
    }

    /** A box in metres, whose width is measured at each point's own latitude. */
    record Box(Point center, double halfWidth, double halfHeight) implements Shape {
        @Override
        public Bounds bounds() {
            double up = halfHeight / Point.EARTH_RADIUS_METERS;
            double chord = Math.sin(Math.min(Math.PI, halfWidth / Point.EARTH_RADIUS_METERS) / 2);
            return Bounds.around(center, 2 * Math.asin(Math.min(1, chord / narrowestParallel(center, up))), up);
        }

        @Override
        public double reach() {
            return Math.hypot(halfWidth, halfHeight);
        }

        @Override
        public double measure(Point point) {
            boolean inside = point.metersToLatitude(center.latitude()) <= halfHeight
                    && point.metersTo(new Point(center.longitude(), point.latitude())) <= halfWidth;
            return inside ? center.metersTo(point) : OUTSIDE;
        }
    }

    /** A polygon whose edges are straight on the plane of longitude and latitude. */
    record Polygon(List<Point> corners, Point center, Bounds bounds) implements Shape {
        /** The centre is the direction of the sum of the corners' unit vectors. */
        static Polygon of(List<Point> corners) {
            DoubleSummaryStatistics across =
                    corners.stream().mapToDouble(Point::longitude).summaryStatistics();
            DoubleSummaryStatistics up =
                    corners.stream().mapToDouble(Point::latitude).summaryStatistics();
            double x = 0;
            double y = 0;
            double z = 0;
            for (Point corner : corners) {
                double parallel = Math.cos(Point.radians(corner.latitude()));
                x += parallel * Math.cos(Point.radians(corner.longitude()));
                y += parallel * Math.sin(Point.radians(corner.longitude()));
                z += Math.sin(Point.radians(corner.latitude()));
            }
            Point center = new Point(Math.toDegrees(Math.atan2(y, x)), Math.toDegrees(Math.atan2(z, Math.hypot(x, y))));
            return new Polygon(corners, center, new Bounds(across.getMin(), up.getMin(), across.getMax(), up.getMax()));
        }

        @Override
        public double reach() {
            return DoubleStream.of(bounds.west, bounds.east)
                    .flatMap(
                            x -> DoubleStream.of(bounds.south, bounds.north).map(y -> center.metersTo(new Point(x, y))))
                    .reduce(0, Math::max);
        }

        /** A point is inside if a line from it to the east crosses an odd number of edges. */
        @Override
        public double measure(Point point) {
            int crossings = 0;
            Point from = corners.get(corners.size() - 1);
            for (Point to : corners) {
                if ((from.latitude() > point.latitude()) != (to.latitude() > point.latitude())) {
                    double share = (point.latitude() - to.latitude()) / (from.latitude() - to.latitude());
                    crossings +=
                            point.longitude() < to.longitude() + share * (from.longitude() - to.longitude()) ? 1 : 0;
                }
                from = to;
            }
            return crossings % 2 == 1 ? center.metersTo(point) : OUTSIDE;
        }
    }
}
