/** The expressions of APPLY and FILTER. */
@NullMarked
package dev.cinnabar.search.internal.expression;

import org.jspecify.annotations.NullMarked;
