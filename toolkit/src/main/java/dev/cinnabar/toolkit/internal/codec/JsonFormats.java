package dev.cinnabar.toolkit.internal.codec;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.KeyDeserializer;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.ObjectWriter;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.jsontype.BasicPolymorphicTypeValidator;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.type.TypeFactory;
import com.fasterxml.jackson.databind.util.LRUMap;
import com.fasterxml.jackson.databind.util.LookupCache;
import com.fasterxml.jackson.datatype.jdk8.Jdk8Module;
import com.fasterxml.jackson.datatype.jsr310.JavaTimeModule;
import com.fasterxml.jackson.module.paramnames.ParameterNamesModule;
import dev.cinnabar.toolkit.CodecException;
import dev.cinnabar.toolkit.internal.base.Libraries;
import java.io.IOException;
import java.lang.reflect.Type;
import java.util.function.Consumer;

/** JSON on Jackson 2, which both Spring Boot generations manage. */
public final class JsonFormats {
    private final JsonMapper mapper;

    public JsonFormats(Consumer<JsonMapper.Builder> customizer) {
        Libraries.requireSupported();
        JsonMapper.Builder builder = JsonMapper.builder(unlimitedFactory())
                // Jackson's default factory has a static cache, which would keep the application's classes too.
                // It is replaced before the modules add to it, or Optional would be unknown.
                .typeFactory(TypeFactory.defaultInstance().withCache(newTypeCache()))
                .addModules(new JavaTimeModule(), new Jdk8Module(), new ParameterNamesModule(), withoutClassNames())
                // A validator with no rules allows no class name, even where an annotation asks for them.
                .polymorphicTypeValidator(
                        BasicPolymorphicTypeValidator.builder().build())
                .disable(
                        DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES,
                        DeserializationFeature.ADJUST_DATES_TO_CONTEXT_TIME_ZONE,
                        DeserializationFeature.ACCEPT_FLOAT_AS_INT)
                .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
                .disable(
                        SerializationFeature.WRITE_DATES_AS_TIMESTAMPS,
                        SerializationFeature.WRITE_DURATIONS_AS_TIMESTAMPS)
                .enable(SerializationFeature.WRITE_DATES_WITH_ZONE_ID);
        customizer.accept(builder);
        mapper = builder.build();
    }

    /** Jackson's default limits, which came in 2.15 and 2.16, would refuse to read long strings and map keys that it had written. */
    private static JsonFactory unlimitedFactory() {
        if (!Libraries.hasJackson2(15)) {
            return new JsonFactory();
        }
        StreamReadConstraints.Builder limits = StreamReadConstraints.builder().maxStringLength(Integer.MAX_VALUE);
        if (Libraries.hasJackson2(16)) {
            limits = limits.maxNameLength(Integer.MAX_VALUE);
        }
        return JsonFactory.builder().streamReadConstraints(limits.build()).build();
    }

    private static LookupCache<Object, JavaType> newTypeCache() {
        return new LRUMap<>(16, TypeFactory.DEFAULT_MAX_CACHE_SIZE);
    }

    public Format forType(Type type) {
        JavaType declared = mapper.constructType(type);
        ObjectReader reader = mapper.readerFor(declared);
        // Containers need their declared element type for subtype names; a bean is written with all that it has.
        ObjectWriter writer =
                declared.isContainerType() || declared.hasGenericTypes() ? mapper.writerFor(declared) : mapper.writer();
        return new JsonFormat(type, reader, writer);
    }

    private record JsonFormat(Type type, ObjectReader reader, ObjectWriter writer) implements Format, MessageDecoder {
        @Override
        public Object decodeMessage(byte[] bytes) {
            Object value = decode(bytes, 0, bytes.length);
            String missing;
            try {
                missing = MissingFields.find(reader, bytes, writer.writeValueAsBytes(value));
            } catch (IOException cannotBeWritten) {
                return value; // A class that is only ever read gives nothing to compare.
            }
            if (missing != null) {
                throw new CodecException(
                        "The message has no '" + missing + "', which " + type.getTypeName()
                                + " needs. Give the field a default, or a type that can be null",
                        null);
            }
            return value;
        }

        @Override
        public byte[] encode(Object value) {
            try {
                return writer.writeValueAsBytes(requireNonNull(value, "value"));
            } catch (IOException e) {
                throw new CodecException("Cannot write " + type.getTypeName() + " as JSON: " + e.getMessage(), e);
            }
        }

        @Override
        public Object decode(byte[] bytes, int offset, int length) {
            try {
                return requireNonNull(reader.readValue(bytes, offset, length), "it is null");
            } catch (IOException | RuntimeException e) {
                throw new CodecException(
                        "Cannot read the stored value as " + type.getTypeName() + ": " + e.getMessage(), e);
            }
        }
    }

    /** Jackson would load and initialise whatever class the data names for a property of type Class. */
    private static SimpleModule withoutClassNames() {
        return new SimpleModule("cinnabar")
                .addDeserializer(Class.class, new Refusal<>())
                .addDeserializer(JavaType.class, new Refusal<>())
                .addKeyDeserializer(Class.class, new KeyDeserializer() {
                    @Override
                    public Object deserializeKey(String key, DeserializationContext context) throws IOException {
                        throw Refusal.of(context);
                    }
                });
    }

    private static final class Refusal<T> extends JsonDeserializer<T> {
        static JsonMappingException of(DeserializationContext context) {
            return JsonMappingException.from(context, "class names in stored data are not trusted");
        }

        @Override
        public T deserialize(JsonParser parser, DeserializationContext context) throws IOException {
            throw of(context);
        }
    }
}
