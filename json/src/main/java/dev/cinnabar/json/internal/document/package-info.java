/**
 * JSON documents in memory.
 *
 * <p>A value is kept as its <i>canonical text</i>, which is exactly what JSON.GET replies: no white space, each name once, one
 * spelling for each string and number. So reading is copying, a small document is one array, and two names are equal when their
 * bytes are. An object or array whose text is too long to scan is a {@code Branch}, which holds its members' text in short runs.
 * A change then costs one run and the path to it, however large the document is.
 *
 * <p>Nothing here recurses by more than one small frame for each level of a document, as a command may have only 64 kB of stack.
 */
@NullMarked
package dev.cinnabar.json.internal.document;

import org.jspecify.annotations.NullMarked;
