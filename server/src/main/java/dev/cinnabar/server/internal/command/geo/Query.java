package dev.cinnabar.server.internal.command.geo;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.config.Dialect;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.command.core.Scores;
import dev.cinnabar.server.internal.engine.KeyAccess;
import dev.cinnabar.server.internal.engine.KeySpec;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.storage.value.SortedSetValue;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The arguments of GEOSEARCH, GEOSEARCHSTORE and the four GEORADIUS commands. */
final class Query {
    enum Form {
        RADIUS,
        RADIUS_BY_MEMBER,
        SEARCH
    }

    private enum Area {
        CIRCLE,
        BOX,
        POLYGON
    }

    boolean withDistance;
    boolean withHash;
    boolean withCoordinates;
    boolean storesDistance;
    boolean any;
    long count = Long.MAX_VALUE;
    double metersPerUnit = 1;
    boolean sorted;
    boolean farthestFirst;

    @Nullable
    Bytes target;

    private final Args args;
    private final Session client;
    private final boolean mayStore;
    private final Dialect dialect;
    private final @Nullable SortedSetValue set;
    private final List<Point> corners = new ArrayList<>();
    private Point center = new Point(0, 0);
    private boolean fromMember;
    private boolean fromPoint;
    private boolean counted;
    private @Nullable Area area;
    private double width;
    private double height;

    /** If the set is missing, so is every member, which is then no error. */
    Query(Session client, Args args, Form form, boolean stores, @Nullable SortedSetValue set) {
        this.client = client;
        mayStore = stores;
        dialect = client.engine().dialect();
        this.args = args;
        this.set = set;
        int at = switch (form) {
            case RADIUS -> readRadius(readPoint(2));
            case RADIUS_BY_MEMBER -> set == null ? 5 : readRadius(readMember(2));
            case SEARCH -> stores ? 3 : 2;
        };
        target = form == Form.SEARCH && stores ? args.at(1) : null;
        while (at < args.count()) {
            at = readOption(at, form == Form.SEARCH, stores);
        }
        check(form == Form.SEARCH);
        sorted |= counted && !any;
    }

    Shape shape() {
        return switch (requireNonNull(area)) {
            case CIRCLE -> new Shape.Circle(center, width * metersPerUnit);
            case BOX -> new Shape.Box(center, width * metersPerUnit / 2, height * metersPerUnit / 2);
            case POLYGON -> Shape.Polygon.of(corners);
        };
    }

    static double metersPerUnit(Args args, int at) {
        return switch (args.keyword(at)) {
            case "m" -> 1;
            case "km" -> 1000;
            case "ft" -> 0.3048;
            case "mi" -> 1609.34;
            default -> throw Errors.unsupported("unsupported unit provided. please use M, KM, FT, MI");
        };
    }

    /** Visits the source, and the key of the last STORE or STOREDIST. The options begin at {@code first}. */
    static void findKeys(Args args, int first, KeySpec.Visitor visitor) {
        visitor.key(1, KeyAccess.READS);
        int target = 0;
        for (int i = first; i < args.count() - 1; i++) {
            if (args.is(i, "store") || args.is(i, "storedist")) {
                target = ++i;
            }
        }
        if (target > 0) {
            visitor.key(target, KeyAccess.OVERWRITES);
        }
    }

    /** This and the other readers return the index after what they have read. */
    private int readOption(int at, boolean searching, boolean stores) {
        String option = args.keyword(at);
        switch (option) {
            case "withdist" -> withDistance = true;
            case "withhash" -> withHash = true;
            case "withcoord" -> withCoordinates = true;
            case "any" -> any = true;
            case "asc", "desc" -> {
                sorted = true;
                farthestFirst = option.equals("desc");
            }
            case "count" -> {
                count = args.longAt(at + 1);
                counted = true;
                if (count <= 0) {
                    throw Errors.of("COUNT must be > 0");
                }
                return at + 2;
            }
            case "store", "storedist" -> {
                storesDistance = option.equals("storedist");
                allow(stores && (storesDistance || !searching), at);
                if (!searching) {
                    target = args.at(at + 1);
                    return at + 2;
                }
            }
            default -> {
                allow(searching, at);
                return readPlace(option, at);
            }
        }
        return at + 1;
    }

    private int readPlace(String option, int at) {
        switch (option) {
            case "frommember" -> {
                allow(!fromPoint && area != Area.POLYGON, at + 1);
                return readMember(at + 1);
            }
            case "fromlonlat" -> {
                allow(!fromMember && area != Area.POLYGON, at + 2);
                return readPoint(at + 1);
            }
            case "byradius" -> {
                allow(area == null || area == Area.CIRCLE, at + 2);
                return readRadius(at + 1);
            }
            case "bybox" -> {
                allow(area == null || area == Area.BOX, at + 3);
                return readBox(at + 1);
            }
            case "bypolygon" -> {
                allow((area == null || area == Area.POLYGON) && !fromMember && !fromPoint, at + 2);
                return readPolygon(at + 1);
            }
            default -> throw Errors.SYNTAX;
        }
    }

    private void allow(boolean fitsTheOthers, int lastIndex) {
        if (!fitsTheOthers || lastIndex >= args.count()) {
            throw Errors.SYNTAX;
        }
    }

    private int readPoint(int at) {
        center = Point.parse(client, args, at, mayStore);
        fromPoint = true;
        return at + 2;
    }

    private int readMember(int at) {
        Point place = Point.ofMember(set, args.at(at));
        if (place != null) {
            center = place;
        } else if (set != null) {
            throw Errors.of(dialect.pick(
                    "could not decode requested zset member", "member " + args.text(at) + " does not exist"));
        }
        fromMember = true;
        return at + 1;
    }

    private int readRadius(int at) {
        width = length(at, "radius");
        if (width < 0) {
            throw Errors.of("radius cannot be negative");
        }
        metersPerUnit = metersPerUnit(args, at + 1);
        area = Area.CIRCLE;
        return at + 2;
    }

    private int readBox(int at) {
        width = length(at, "width");
        height = length(at + 1, "height");
        if (width < 0 || height < 0) {
            throw Errors.of("height or width cannot be negative");
        }
        metersPerUnit = metersPerUnit(args, at + 2);
        area = Area.BOX;
        return at + 3;
    }

    private double length(int at, String name) {
        double value = Scores.parseOrNaN(client, args.at(at), mayStore);
        if (Double.isNaN(value)) {
            throw Errors.of("need numeric " + name);
        }
        return value;
    }

    private int readPolygon(int at) {
        long size = args.longAtLeast(at, Integer.MIN_VALUE, Errors.of("invalid number of vertices"));
        if (size < 3 || size > (args.count() - at - 1) / 2) {
            throw Errors.of("GEOSEARCH BYPOLYGON must have at least 3 vertices");
        }
        corners.clear();
        for (int i = 0; i < size; i++) {
            corners.add(Point.parse(client, args, at + 1 + 2 * i, mayStore));
        }
        area = Area.POLYGON;
        return at + 1 + 2 * corners.size();
    }

    private void check(boolean searching) {
        if (target != null && (withDistance || withHash || withCoordinates)) {
            throw Errors.of((searching ? "GEOSEARCHSTORE" : "STORE option in GEORADIUS")
                    + " is not compatible with WITHDIST, WITHHASH and WITHCOORD options");
        }
        if (searching && !fromMember && !fromPoint && area != Area.POLYGON) {
            throw Errors.of("exactly one of FROMMEMBER or FROMLONLAT can be specified for " + args.text(0));
        }
        if (searching && area == null) {
            throw Errors.of("exactly one of " + dialect.pick("BYRADIUS and BYBOX", "BYRADIUS, BYBOX and BYPOLYGON")
                    + " can be specified for " + args.text(0));
        }
        if (any && !counted) {
            throw Errors.of("the ANY argument requires COUNT argument");
        }
    }
}
