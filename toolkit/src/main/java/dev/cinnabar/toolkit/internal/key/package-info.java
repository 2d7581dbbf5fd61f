/** The names of keys, and the text that stands for an application's ids in them. All of it is a stored format. */
@NullMarked
package dev.cinnabar.toolkit.internal.key;

import org.jspecify.annotations.NullMarked;
