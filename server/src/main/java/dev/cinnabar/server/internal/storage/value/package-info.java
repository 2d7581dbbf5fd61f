/** The collection types. Each is packed in its key's entry while small, and becomes a large value for good after. */
@NullMarked
package dev.cinnabar.server.internal.storage.value;

import org.jspecify.annotations.NullMarked;
