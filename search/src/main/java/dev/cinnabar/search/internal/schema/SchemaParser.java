package dev.cinnabar.search.internal.schema;

import dev.cinnabar.search.internal.base.Arguments;
import dev.cinnabar.search.internal.base.Errors;
import dev.cinnabar.search.internal.base.Strings;
import dev.cinnabar.search.internal.expression.Expression;
import dev.cinnabar.search.internal.schema.Attribute.Option;
import dev.cinnabar.search.internal.text.Language;
import dev.cinnabar.search.internal.text.Words;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Reads the arguments of FT.CREATE. */
final class SchemaParser {
    private static final int MAX_ATTRIBUTES = 1024;

    private final List<byte[]> definition;
    private final Arguments arguments;
    private boolean onJson;

    SchemaParser(List<byte[]> definition) {
        this.definition = definition;
        arguments = new Arguments(definition);
    }

    Schema parse() {
        List<String> prefixes = new ArrayList<>();
        Expression filter = null;
        Language language = Language.ENGLISH;
        String languageField = null;
        double score = 1;
        String scoreField = null;
        Set<String> stopWords = Words.DEFAULT_STOP_WORDS;
        Set<String> flags = new LinkedHashSet<>();
        while (!arguments.accept("SCHEMA")) {
            if (!arguments.hasNext()) {
                throw Errors.of("No schema found");
            }
            String option = arguments.keyword("FT.CREATE");
            switch (option) {
                case "ON" -> {
                    onJson = arguments.accept("JSON");
                    if (!onJson) {
                        arguments.expect("HASH");
                    }
                }
                case "PREFIX" ->
                    arguments.counted(option).remaining().forEach(prefix -> prefixes.add(Strings.name(prefix)));
                case "FILTER" -> filter = Expression.parse(arguments.text(option));
                case "LANGUAGE" -> language = Language.of(arguments.text(option));
                case "LANGUAGE_FIELD" -> languageField = arguments.text(option);
                case "SCORE" -> score = arguments.number(option, 0, 1);
                case "SCORE_FIELD" -> scoreField = arguments.text(option);
                case "STOPWORDS" ->
                    stopWords = arguments.counted(option).texts().stream()
                            .map(Strings::lower)
                            .collect(Collectors.toSet());
                case "SKIPINITIALSCAN", "MAXTEXTFIELDS", "NOOFFSETS", "NOHL", "NOFIELDS", "NOFREQS" ->
                    flags.add(option);
                case "TEMPORARY", "PAYLOAD_FIELD", "INDEXALL" -> throw Errors.unsupported(option);
                default -> throw Errors.unknownArgument(option);
            }
        }
        return new Schema(
                definition,
                onJson,
                prefixes.isEmpty() ? List.of("") : prefixes,
                filter,
                language,
                languageField,
                score,
                scoreField,
                stopWords,
                flags,
                attributes());
    }

    private Map<String, Attribute> attributes() {
        if (!arguments.hasNext()) {
            throw Errors.of("Fields arguments are missing");
        }
        Map<String, Attribute> attributes = new LinkedHashMap<>();
        while (arguments.hasNext()) {
            if (attributes.size() == MAX_ATTRIBUTES) {
                throw Errors.notUnderstood("Schema is limited to " + MAX_ATTRIBUTES + " fields");
            }
            Attribute attribute = attribute(attributes.size());
            if (attributes.put(attribute.name(), attribute) != null) {
                throw Errors.of("Duplicate field in schema - " + attribute.name());
            }
        }
        return attributes;
    }

    private Attribute attribute(int position) {
        String identifier = arguments.text("SCHEMA");
        String name = arguments.accept("AS") ? arguments.text("AS") : identifier;
        Attribute.Type type = type(name);
        VectorSpec vector = type == Attribute.Type.VECTOR ? VectorSpec.parse(arguments) : null;
        Set<Option> options = EnumSet.noneOf(Option.class);
        double weight = 1;
        char separator = onJson ? '\0' : ',';
        while (true) {
            if (type == Attribute.Type.TEXT && arguments.accept("WEIGHT")) {
                weight = arguments.number("WEIGHT", 0, 1e9);
            } else if (type == Attribute.Type.TAG && arguments.accept("SEPARATOR")) {
                String given = arguments.text("SEPARATOR");
                if (given.length() != 1) {
                    throw Errors.of("Tag separator must be a single character. Got " + Errors.quote(given));
                }
                separator = given.charAt(0);
            } else if (!takeOption(type, options)) {
                break;
            }
        }
        if (onJson && options.contains(Option.SORTABLE)) {
            options.add(Option.UNF);
        }
        return new Attribute(position, identifier, name, type, options, weight, separator, vector);
    }

    private Attribute.Type type(String name) {
        for (Attribute.Type type : Attribute.Type.values()) {
            if (arguments.accept(type.name())) {
                return type;
            }
        }
        throw Errors.notUnderstood("Invalid field type for field " + Errors.quote(name));
    }

    private boolean takeOption(Attribute.Type type, Set<Option> options) {
        for (Option option : Option.values()) {
            if (suits(option, type) && arguments.accept(option.name())) {
                if (option == Option.PHONETIC
                        && !Set.of("DM:EN", "DM:FR", "DM:PT", "DM:ES").contains(arguments.keyword("PHONETIC"))) {
                    throw Errors.badArgument("PHONETIC", "Expected dm:en, dm:fr, dm:pt or dm:es");
                }
                options.add(option);
                return true;
            }
        }
        return false;
    }

    private static boolean suits(Option option, Attribute.Type type) {
        return switch (option) {
            case NOINDEX, INDEXMISSING -> true;
            case SORTABLE, UNF -> type != Attribute.Type.VECTOR && type != Attribute.Type.GEOSHAPE;
            case WITHSUFFIXTRIE, INDEXEMPTY -> type == Attribute.Type.TEXT || type == Attribute.Type.TAG;
            case NOSTEM, PHONETIC -> type == Attribute.Type.TEXT;
            case CASESENSITIVE -> type == Attribute.Type.TAG;
            case FLAT, SPHERICAL -> type == Attribute.Type.GEOSHAPE;
        };
    }
}
