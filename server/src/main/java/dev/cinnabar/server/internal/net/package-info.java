/** Sockets, and the loop that polls them, executes, commits the journal and only then sends replies. */
@NullMarked
package dev.cinnabar.server.internal.net;

import org.jspecify.annotations.NullMarked;
