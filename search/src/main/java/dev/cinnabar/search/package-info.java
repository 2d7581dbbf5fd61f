/** Full-text and vector search for the server: the FT.* commands. */
@NullMarked
package dev.cinnabar.search;

import org.jspecify.annotations.NullMarked;
