/** Paths into JSON documents, in both of RedisJSON's syntaxes. */
@NullMarked
package dev.cinnabar.json.internal.path;

import org.jspecify.annotations.NullMarked;
