package dev.cinnabar.search.internal.lucene;

import dev.cinnabar.search.internal.base.Errors;
import dev.cinnabar.search.internal.schema.Attribute;
import java.io.IOException;
import org.apache.lucene.document.BinaryDocValuesField;
import org.apache.lucene.document.Document;
import org.apache.lucene.document.DoubleRange;
import org.apache.lucene.search.FieldExistsQuery;
import org.apache.lucene.search.Query;
import org.apache.lucene.util.BytesRef;
import org.locationtech.jts.geom.Envelope;
import org.locationtech.jts.geom.Geometry;
import org.locationtech.jts.geom.Point;
import org.locationtech.jts.geom.Polygon;
import org.locationtech.jts.geom.prep.PreparedGeometry;
import org.locationtech.jts.geom.prep.PreparedGeometryFactory;
import org.locationtech.jts.io.ParseException;
import org.locationtech.jts.io.WKBReader;
import org.locationtech.jts.io.WKBWriter;
import org.locationtech.jts.io.WKTReader;

/** Points and polygons. Lucene finds those whose bounding boxes overlap, and JTS then decides exactly. Edges are straight in degrees. */
public final class Shapes {
    private final Attribute field;
    private final String relation;
    private final PreparedGeometry shape;

    /** Prepares a query for the shapes that have a relation to one. */
    public Shapes(Attribute field, String relation, String wellKnownText) {
        this.field = field;
        this.relation = relation;
        shape = PreparedGeometryFactory.prepare((Geometry) parse(field, wellKnownText));
    }

    /** Returns a geometry, or throws the reason why the text is none. */
    public static Object parse(Attribute field, String wellKnownText) {
        String start = wellKnownText.stripLeading();
        // Checked first, since the reader would recurse into nested collections.
        if (!start.regionMatches(true, 0, "POINT", 0, 5) && !start.regionMatches(true, 0, "POLYGON", 0, 7)) {
            throw Errors.of("Invalid geometry: expected a POINT or a POLYGON");
        }
        Geometry geometry;
        try {
            geometry = new WKTReader().read(start);
        } catch (ParseException | IllegalArgumentException e) {
            throw Errors.of("Invalid geometry: " + Errors.quote(String.valueOf(e.getMessage())));
        }
        if (!(geometry instanceof Point || geometry instanceof Polygon) || geometry.isEmpty() || !geometry.isValid()) {
            throw Errors.of("Invalid geometry: it is empty, or crosses itself");
        }
        if (!field.has(Attribute.Option.FLAT)
                && !new Envelope(-180, 180, -90, 90).covers(geometry.getEnvelopeInternal())) {
            throw Errors.of("Invalid geometry: a longitude or latitude is out of range");
        }
        return geometry;
    }

    static void index(Document document, Attribute field, Object value) {
        Geometry geometry = (Geometry) value;
        document.add(new DoubleRange(FieldNames.indexed(field), low(geometry), high(geometry)));
        document.add(new BinaryDocValuesField(FieldNames.packed(field), new BytesRef(new WKBWriter().write(geometry))));
    }

    public Query candidates() {
        return relation.equals("DISJOINT")
                ? new FieldExistsQuery(FieldNames.packed(field))
                : DoubleRange.newIntersectsQuery(
                        FieldNames.indexed(field), low(shape.getGeometry()), high(shape.getGeometry()));
    }

    public boolean accepts(BytesRef packed) throws IOException {
        try {
            Geometry stored = new WKBReader().read(BytesRef.deepCopyOf(packed).bytes);
            return switch (relation) {
                case "WITHIN" -> shape.contains(stored);
                case "CONTAINS" -> shape.within(stored);
                case "INTERSECTS" -> shape.intersects(stored);
                default -> shape.disjoint(stored);
            };
        } catch (ParseException e) {
            throw new IOException(e);
        }
    }

    private static double[] low(Geometry geometry) {
        Envelope box = geometry.getEnvelopeInternal();
        return new double[] {box.getMinX() + 0.0, box.getMinY() + 0.0};
    }

    private static double[] high(Geometry geometry) {
        Envelope box = geometry.getEnvelopeInternal();
        return new double[] {box.getMaxX() + 0.0, box.getMaxY() + 0.0};
    }
}
