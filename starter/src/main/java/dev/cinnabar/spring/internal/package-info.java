/**
 * What all the annotations share: expressions, keys, tenants and facts about methods. The packages below this one have
 * a job each. None is for applications: they may change in any release.
 */
@NullMarked
package dev.cinnabar.spring.internal;

import org.jspecify.annotations.NullMarked;
