/** JSON documents for the server: the JSON.* commands. */
@NullMarked
package dev.cinnabar.json;

import org.jspecify.annotations.NullMarked;
