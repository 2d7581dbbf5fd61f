/** Characters and numbers as C's library reads and prints them. */
@NullMarked
package dev.cinnabar.lua.internal.text;

import org.jspecify.annotations.NullMarked;
