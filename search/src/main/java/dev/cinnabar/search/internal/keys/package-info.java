/** Reading hashes and JSON documents: what to index of them, and what to return. All of it runs on the engine. */
@NullMarked
package dev.cinnabar.search.internal.keys;

import org.jspecify.annotations.NullMarked;
