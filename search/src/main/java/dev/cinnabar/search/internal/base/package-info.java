/** What all of the module shares: arguments, errors, replies and time limits. */
@NullMarked
package dev.cinnabar.search.internal.base;

import org.jspecify.annotations.NullMarked;
