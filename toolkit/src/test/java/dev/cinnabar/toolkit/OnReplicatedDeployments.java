package dev.cinnabar.toolkit;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** As {@link OnEveryDeployment}, for those that are {@link Deployment#replicated}. */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
@OnDeployments({Deployment.EMBEDDED_SENTINEL, Deployment.EMBEDDED_CLUSTER, Deployment.SENTINEL, Deployment.CLUSTER})
public @interface OnReplicatedDeployments {}
