package dev.cinnabar.toolkit;

import dev.cinnabar.testing.Rounds;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.AnnotationBasedArgumentsProvider;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.ArgumentsSource;
import org.junit.jupiter.params.support.ParameterDeclarations;

/** Runs a test, whose parameter is a {@link Deployment}, on each of these that {@linkplain Deployment#isAvailable is available}. */
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
@Retention(RetentionPolicy.RUNTIME)
@ParameterizedTest(name = "{0}")
@ArgumentsSource(OnDeployments.Provider.class)
public @interface OnDeployments {
    /** None means all, but a short round leaves the embedded Sentinels to the tests that name them. */
    Deployment[] value() default {};

    final class Provider extends AnnotationBasedArgumentsProvider<OnDeployments> {
        @Override
        protected Stream<Arguments> provideArguments(
                ParameterDeclarations parameters, ExtensionContext context, OnDeployments named) {
            Stream<Deployment> all = Stream.of(Deployment.values())
                    .filter(deployment -> deployment != Deployment.EMBEDDED_SENTINEL || Rounds.of(false, true));
            return (named.value().length == 0 ? all : Stream.of(named.value()))
                    .filter(Deployment::isAvailable)
                    .map(Arguments::of);
        }
    }
}
