/**
 * JSON documents in memory.
 *
 * <p>A value is kept as its <i>canonical text</i>, which is exactly what JSON.GET replies: no white space, each name once, one
 * spelling for each string and number. So reading is copying, a small document is one array, and two names are equal when their
 * bytes are. An object or array whose text is too long to scan is a {@code Branch}, which holds its members' text in short runs.
 * A change then costs one run and the path to it, however large the document is.
 *
 * <p>Nothing here recurses by more than one small frame for each level of a document, as a command may have only 64 kB of stack.
 *
 * <p>A document of up to 1.5 kB lies beside its key like a string. Larger objects and arrays are cut into runs of 32
 * members. A change costs one run, also during a snapshot, and the log gets only the command.
 *
 * <p>The parser is our own, because it checks text and brings it into the stored form in one pass, which is quicker
 * than Jackson. Path libraries need a tree of objects, and speak other dialects. Libraries do read and print doubles,
 * match regular expressions and decode Redis 8.8's files.
 */
@NullMarked
package dev.cinnabar.json.internal.document;

import org.jspecify.annotations.NullMarked;
