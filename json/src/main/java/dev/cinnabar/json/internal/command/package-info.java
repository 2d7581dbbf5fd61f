/** The JSON.* commands. */
@NullMarked
package dev.cinnabar.json.internal.command;

import org.jspecify.annotations.NullMarked;
