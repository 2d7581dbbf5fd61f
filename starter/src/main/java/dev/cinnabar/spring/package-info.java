/** The annotations and helpers that Spring applications use. */
@NullMarked
package dev.cinnabar.spring;

import org.jspecify.annotations.NullMarked;
