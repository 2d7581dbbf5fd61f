package dev.cinnabar.search.internal.aggregate;

import dev.cinnabar.search.internal.base.Errors;
import dev.cinnabar.search.internal.expression.Expression;
import dev.cinnabar.search.internal.keys.Projection;
import dev.cinnabar.search.internal.schema.Attribute;
import dev.cinnabar.search.internal.schema.Schema;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The properties that a pipeline's rows have, step by step, and what must be loaded for that. */
public final class Scope {
    public static final String KEY = "__key";
    public static final String SCORE = "__score";

    private final Schema schema;
    private final Map<String, byte[]> parameters;
    private final Projection projection;
    private final Set<String> defined = new HashSet<>();
    private final Set<String> loaded = new HashSet<>();
    private final List<String> keyNames = new ArrayList<>();
    private boolean allLoaded;
    private boolean grouped;

    /** @param given the properties that the query itself yields, such as distances */
    public Scope(Schema schema, int dialect, Map<String, byte[]> parameters, Set<String> given) {
        this.schema = schema;
        this.parameters = parameters;
        projection = new Projection(schema, dialect, true);
        defined.addAll(given);
    }

    public Projection projection() {
        return projection;
    }

    /** Returns the names under which a row needs its document's key. */
    public List<String> keyNames() {
        return keyNames;
    }

    /** Returns whether LOAD named a property. */
    public boolean isLoaded(String name) {
        return loaded.contains(name);
    }

    void loadAll() {
        allLoaded = true;
        projection.addAll();
    }

    void load(String source, String name) {
        loaded.add(name);
        if (source.equals(KEY)) {
            keyNames.add(name);
        } else if (!name.equals(source) || !defined.contains(name)) {
            projection.add(source, name);
        }
        defined.add(name);
    }

    String define(String name) {
        defined.add(name);
        return name;
    }

    /** Loads a property for grouping or sorting, which can use any attribute. */
    void require(String name) {
        if (defined.contains(name)) {
            return;
        }
        Attribute attribute = schema.find(name);
        if (grouped || (attribute == null && !allLoaded && !name.equals(KEY))) {
            throw Errors.notLoaded(name);
        }
        if (attribute != null) {
            projection.addSortValue(attribute);
        } else if (name.equals(KEY)) {
            keyNames.add(name);
        }
        defined.add(name);
    }

    /** Parses an expression. As in Redis, it can use an attribute that has not been loaded only if that is SORTABLE. */
    Expression expression(String text) {
        Expression expression = Expression.parse(text, parameters);
        for (String name : expression.properties()) {
            Attribute attribute = schema.find(name);
            if (!defined.contains(name)
                    && !allLoaded
                    && attribute != null
                    && !attribute.has(Attribute.Option.SORTABLE)) {
                throw Errors.of("Property " + Errors.quote(name) + " not loaded nor in pipeline");
            }
            require(name);
        }
        return expression;
    }

    /** From here on the rows are groups, which have only these properties. */
    void group(Collection<String> names) {
        grouped = true;
        defined.clear();
        defined.addAll(names);
    }
}
