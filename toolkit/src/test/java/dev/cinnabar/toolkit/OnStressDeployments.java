package dev.cinnabar.toolkit;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** As {@link OnEveryDeployment}, for a long test: it leaves out the embedded Sentinels and cluster. */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
@OnDeployments({Deployment.EMBEDDED, Deployment.IN_PROCESS, Deployment.VALKEY, Deployment.SENTINEL, Deployment.CLUSTER})
public @interface OnStressDeployments {}
