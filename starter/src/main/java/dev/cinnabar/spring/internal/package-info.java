/** The workings of the annotations and the cache manager. They may change in any release. */
@NullMarked
package dev.cinnabar.spring.internal;

import org.jspecify.annotations.NullMarked;
