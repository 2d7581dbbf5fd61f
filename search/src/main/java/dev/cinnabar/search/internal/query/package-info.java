/** The query language: its syntax tree and its parser. */
@NullMarked
package dev.cinnabar.search.internal.query;

import org.jspecify.annotations.NullMarked;
