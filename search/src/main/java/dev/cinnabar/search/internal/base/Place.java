package dev.cinnabar.search.internal.base;

import org.jspecify.annotations.Nullable;

/** A point on the earth, in degrees. */
public record Place(double longitude, double latitude) {
    /** The radius that Redis's geo commands assume. */
    public static final double EARTH_RADIUS_METERS = 6372797.560856;

    /** Reads "longitude,latitude", or the same with a space. Returns null for anything else. */
    public static @Nullable Place parse(String text) {
        int comma = text.indexOf(',');
        int split = comma >= 0 ? comma : text.indexOf(' ');
        return split < 0 ? null : of(text.substring(0, split), text.substring(split + 1));
    }

    public static @Nullable Place of(String longitude, String latitude) {
        double x = Numbers.parse(longitude.strip());
        double y = Numbers.parse(latitude.strip());
        return Math.abs(x) <= 180 && Math.abs(y) <= 90 ? new Place(x, y) : null;
    }

    public double metersTo(Place other) {
        double north = Math.sin(Math.toRadians(other.latitude - latitude) / 2);
        double east = Math.sin(Math.toRadians(other.longitude - longitude) / 2);
        double narrowing = Math.cos(Math.toRadians(latitude)) * Math.cos(Math.toRadians(other.latitude));
        return 2 * EARTH_RADIUS_METERS * Math.asin(Math.sqrt(north * north + narrowing * east * east));
    }
}
