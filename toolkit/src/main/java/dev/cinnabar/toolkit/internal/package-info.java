/**
 * What recipes are built on, starting at {@link dev.cinnabar.toolkit.internal.Redis}. The packages below this one are
 * its parts. None is for applications: they may change in any release.
 */
@NullMarked
package dev.cinnabar.toolkit.internal;

import org.jspecify.annotations.NullMarked;
