/**
 * Sockets, and the loop that polls them, executes, commits the journal and only then sends replies.
 *
 * <p>Each kind of thread holds the engine at its own times, and has its own {@code Wire}:
 *
 * <ul>
 *   <li>The loop: It holds the engine except while it polls, and alone does the server's own work. It reads and writes
 *       sockets in its turn.
 *   <li>An I/O thread: It holds the engine once per batch of ready sockets, and only copies in its turn. System calls
 *       and TLS come before and after.
 *   <li>A caller in the same JVM: It holds the engine for each write, and passes RESP bytes through memory.
 * </ul>
 *
 * <p>Only the time in the engine is serial, so that time limits the requests per second.
 *
 * <p>An application's thread may be short of stack or be interrupted. So it hands its requests to the loop if it cannot
 * have the engine in 10 ms, has less than 64 kB of stack ({@code StackProbe}), or brings a command that uses files or
 * sockets ({@code ADMIN}, {@code DOES_IO}). It leaves syncs to the loop too, and appends to the log through a stream
 * that an interrupt cannot close. Lua checks the stack as it goes deeper, and moves to a thread with a large one when
 * it must.
 *
 * <p>The loop uses the JDK's {@code Selector}, not Netty. With one request in flight per connection the kernel takes
 * most of the time under either. The {@code Selector} starts sooner in a cold JVM, and leaves nothing to clash with the
 * host application's own Netty.
 *
 * <p>Connections share the loop's read buffer, and borrow buffers for large requests and replies from a pool. GET sends
 * a string of 8 kB or more straight from the store, and copies it only if its key changes first.
 */
@NullMarked
package dev.cinnabar.server.internal.net;

import org.jspecify.annotations.NullMarked;
