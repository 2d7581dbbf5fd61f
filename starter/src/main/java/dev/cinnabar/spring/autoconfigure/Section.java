package dev.cinnabar.spring.autoconfigure;

import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.expression.ExpressionException;

/** The properties under one prefix. The toolkit checks their values, and this adds their names to its complaints. */
record Section(String prefix) {
    <T> void apply(String name, @Nullable T value, Consumer<T> setter) {
        if (value != null) {
            var unused = read(name, value, given -> {
                setter.accept(given);
                return given;
            });
        }
    }

    <T, R> R read(String name, @Nullable T value, Function<T, R> reader) {
        try {
            return reader.apply(required(name, value));
        } catch (IllegalArgumentException | ExpressionException e) {
            throw invalid(name, value, String.valueOf(e.getMessage()));
        }
    }

    <T> T required(String name, @Nullable T value) {
        if (value == null) {
            throw invalid(name, null, "It is required");
        }
        return value;
    }

    InvalidConfigurationPropertyValueException invalid(String name, @Nullable Object value, String reason) {
        return new InvalidConfigurationPropertyValueException(prefix + "." + name, value, reason);
    }
}
