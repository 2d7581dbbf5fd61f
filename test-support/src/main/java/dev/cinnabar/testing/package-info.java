/** Real servers and a raw protocol client for the project's own tests. */
@NullMarked
package dev.cinnabar.testing;

import org.jspecify.annotations.NullMarked;
