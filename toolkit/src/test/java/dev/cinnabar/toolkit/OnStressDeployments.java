package dev.cinnabar.toolkit;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** As {@link OnEveryDeployment}, for a long test: it leaves out the embedded Sentinels and cluster. */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
@ParameterizedTest(name = "{0}")
@EnumSource(
        value = Deployment.class,
        mode = EnumSource.Mode.EXCLUDE,
        names = {"EMBEDDED_SENTINEL", "EMBEDDED_CLUSTER"})
public @interface OnStressDeployments {}
