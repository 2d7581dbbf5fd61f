/** The toolkit's entry point, {@link dev.cinnabar.toolkit.Cinnabar}, with its codecs and exceptions. */
@NullMarked
package dev.cinnabar.toolkit;

import org.jspecify.annotations.NullMarked;
