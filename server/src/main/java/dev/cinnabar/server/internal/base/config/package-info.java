/**
 * Settings, and the file and command-line syntax that sets them. Each feature declares its own settings.
 *
 * <p>A file may have Windows line ends or a byte-order mark. A relative {@code include} starts from the {@code dir} set
 * before it. A password is its bytes, in any encoding, but arguments and file names must be text in the locale's
 * encoding.
 *
 * <p>{@code CONFIG REWRITE} replaces the file in one step. Comments, line ends, permissions and lines that are still
 * true stay. New settings go at the end, and so do those of included files.
 */
@NullMarked
package dev.cinnabar.server.internal.base.config;

import org.jspecify.annotations.NullMarked;
