/** JSON documents as a type of the server's, and in files. */
@NullMarked
package dev.cinnabar.json.internal.storage;

import org.jspecify.annotations.NullMarked;
