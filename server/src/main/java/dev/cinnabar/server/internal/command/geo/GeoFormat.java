package dev.cinnabar.server.internal.command.geo;

import dev.cinnabar.server.internal.base.bytes.Numbers;
import dev.cinnabar.server.internal.base.resp.Reply;

/** Writes distances and coordinates with the fixed number of decimals that clients get from Valkey. */
final class GeoFormat {
    private static final long DISTANCE_SCALE = 10_000;
    private static final long DEGREE_SCALE = 100_000_000_000_000_000L;

    private GeoFormat() {}

    static void distance(double value, Reply reply) {
        long scaled = (long) Math.rint(value * DISTANCE_SCALE);
        byte[] text = new byte[2 * Numbers.MAX_LENGTH];
        reply.bulk(text, 0, write(text, 0, scaled / DISTANCE_SCALE, scaled % DISTANCE_SCALE, DISTANCE_SCALE));
    }

    static void coordinates(Point point, Reply reply) {
        reply.array(2);
        degrees(point.longitude(), reply);
        degrees(point.latitude(), reply);
    }

    private static void degrees(double value, Reply reply) {
        if (reply.resp3()) {
            reply.real(value);
            return;
        }
        long whole = (long) Math.abs(value);
        double fraction = Math.abs(value) - (double) whole;
        // Seventeen decimals are more than a double holds; the fused operation recovers what the product lost.
        double rounded = Math.rint(fraction * 1e17);
        long decimals = (long) rounded + (long) Math.rint(Math.fma(fraction, 1e17, -rounded));
        byte[] text = new byte[2 * Numbers.MAX_LENGTH];
        text[0] = '-';
        int end = write(text, value < 0 ? 1 : 0, whole, decimals, DEGREE_SCALE);
        while (text[end - 1] == '0') {
            end--;
        }
        reply.bulk(text, 0, text[end - 1] == '.' ? end - 1 : end);
    }

    private static int write(byte[] text, int at, long whole, long decimals, long scale) {
        int point = Numbers.write(whole, text, at);
        int end = Numbers.write(scale + decimals, text, point); // the leading 1 keeps the zeros, and becomes the point
        text[point] = '.';
        return end;
    }
}
