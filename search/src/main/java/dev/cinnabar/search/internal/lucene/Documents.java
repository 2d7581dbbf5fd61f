package dev.cinnabar.search.internal.lucene;

import dev.cinnabar.search.internal.base.Place;
import dev.cinnabar.search.internal.base.Strings;
import dev.cinnabar.search.internal.schema.Attribute;
import dev.cinnabar.search.internal.schema.Attribute.Option;
import dev.cinnabar.search.internal.schema.Schema;
import dev.cinnabar.search.internal.text.IndexTerms;
import dev.cinnabar.search.internal.text.Language;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.apache.lucene.document.BinaryDocValuesField;
import org.apache.lucene.document.Document;
import org.apache.lucene.document.DoubleDocValuesField;
import org.apache.lucene.document.DoublePoint;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.LatLonPoint;
import org.apache.lucene.document.SortedDocValuesField;
import org.apache.lucene.document.StringField;
import org.apache.lucene.document.TextField;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.util.BytesRef;

/** Turns keys' content into Lucene's documents, for one thread. */
final class Documents {
    /** How much of a value sorting sees. Every field can be sorted by, so those that did not ask for it get less. */
    private static final int SORTABLE_BYTES = IndexWriter.MAX_TERM_LENGTH;

    private static final int UNSORTABLE_BYTES = 128;

    private final Schema schema;
    private final boolean withGraphs;
    private final Map<Language, UnaryOperator<String>> stemmers = new EnumMap<>(Language.class);

    Documents(Schema schema, boolean withGraphs) {
        this.schema = schema;
        this.withGraphs = withGraphs;
    }

    Document of(String key, Content content) {
        Document document = new Document();
        document.add(new StringField(FieldNames.KEY, FieldNames.key(key).bytes(), Field.Store.NO));
        document.add(new BinaryDocValuesField(FieldNames.KEY, new BytesRef(Strings.bytes(key))));
        if (schema.scoreField() != null) {
            document.add(new DoubleDocValuesField(FieldNames.SCORE, content.score()));
        }
        for (Attribute attribute : schema.attributes().values()) {
            List<Object> values = content.values().get(attribute.position());
            if (values.isEmpty()) {
                if (attribute.has(Option.INDEXMISSING)) {
                    document.add(new StringField(FieldNames.MISSING, FieldNames.indexed(attribute), Field.Store.NO));
                }
                continue;
            }
            addSortValue(document, attribute, values.get(0));
            if (!attribute.has(Option.NOINDEX)) {
                index(document, attribute, values, content.language());
            }
        }
        return document;
    }

    private static void addSortValue(Document document, Attribute attribute, Object value) {
        String name = FieldNames.sorted(attribute);
        if (value instanceof Double number) {
            document.add(new DoubleDocValuesField(name, number));
        } else if (value instanceof String text) {
            int most = attribute.has(Option.SORTABLE) ? SORTABLE_BYTES : UNSORTABLE_BYTES;
            String start = text.substring(0, Math.min(text.length(), most));
            BytesRef bytes = new BytesRef(attribute.sortsInLowerCase() ? Strings.lower(start) : start);
            bytes.length = Math.min(bytes.length, most);
            document.add(new SortedDocValuesField(name, bytes));
        } else if (value instanceof Place place) {
            document.add(new SortedDocValuesField(name, new BytesRef(place.longitude() + "," + place.latitude())));
        }
    }

    private void index(Document document, Attribute attribute, List<Object> values, Language language) {
        String name = FieldNames.indexed(attribute);
        switch (attribute.type()) {
            case TEXT -> {
                UnaryOperator<String> stemmer = attribute.has(Option.NOSTEM)
                        ? word -> word
                        : stemmers.computeIfAbsent(language, Language::stemmer);
                document.add(new TextField(name, new TextTokens(values, attribute, schema.stopWords(), stemmer)));
            }
            case TAG -> values.forEach(value -> addTags(document, attribute, (String) value));
            case NUMERIC -> values.forEach(value -> document.add(new DoublePoint(name, (Double) value)));
            case GEO ->
                values.forEach(value ->
                        document.add(new LatLonPoint(name, ((Place) value).latitude(), ((Place) value).longitude())));
            case GEOSHAPE -> Shapes.index(document, attribute, values.get(0));
            case VECTOR -> Vectors.index(document, attribute, values, withGraphs);
        }
    }

    private static void addTags(Document document, Attribute attribute, String value) {
        for (int start = 0; start <= value.length(); ) {
            int found = attribute.separator() == 0 ? -1 : value.indexOf(attribute.separator(), start);
            int end = found < 0 ? value.length() : found;
            String tag = value.substring(start, end).strip();
            if (!tag.isEmpty() || attribute.has(Option.INDEXEMPTY)) {
                document.add(new StringField(
                        FieldNames.indexed(attribute), IndexTerms.of(attribute.foldTag(tag)), Field.Store.NO));
            }
            start = end + 1;
        }
    }
}
