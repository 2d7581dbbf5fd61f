/** The stored forms of values: what the codecs have in common, and JSON. */
@NullMarked
package dev.cinnabar.toolkit.internal.codec;

import org.jspecify.annotations.NullMarked;
