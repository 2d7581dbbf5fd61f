/**
 * The annotations and helpers that Spring applications use.
 *
 * <p>These rules apply to {@code @Locked}, {@code @RateLimited} and {@code @Idempotent} on methods that do not block:
 *
 * <ul>
 *   <li>Threads. A publisher's body runs on a thread that it must not block, and a {@code suspend} function's in the
 *       caller's coroutine context. A future's body has the caller's locale, logging and security contexts and
 *       {@code TaskDecorator}s.
 *   <li>Some callers keep their thread. In a servlet request, a JDBC transaction or an {@code @Async} method, the body
 *       needs the caller's thread, so that thread waits for the guards.
 *   <li>Cancelling during the wait runs nothing, and leaves nothing taken. A future that is cancelled later has its
 *       result remembered. One whose lock is lost ends with {@code LockLostException}.
 *   <li>Transactions count as they do for blocking methods, whether they are reactive or not.
 *   <li>An idempotent {@code Flux} is repeated whole, up to 10,000 values. One that is cancelled after its first value
 *       is in doubt. A repeated {@code ResponseEntity} is rendered again from its status, headers and body. What the
 *       method set on the response object itself is not repeated.
 *   <li>Listeners and scheduled jobs may return a future or a publisher, and their thread waits for it. They cannot be
 *       {@code suspend} functions: return {@code mono { ... }}.
 *   <li>A lock is reentrant within one chain of publishers or coroutines, one transaction, or a future's body. A
 *       blocking method and an asynchronous one do not share a lock: one waits for the other.
 *   <li>On WebFlux, {@code request} is the {@code ServerHttpRequest}, which also has {@code remoteAddr},
 *       {@code requestURI}, {@code getHeader} and {@code getParameter}. A method that returns no publisher and is not a
 *       controller's may need a {@code ServerWebExchange} parameter to find it. A guarded controller method with a
 *       plain result is moved off the event loop.
 * </ul>
 */
@NullMarked
package dev.cinnabar.spring;

import org.jspecify.annotations.NullMarked;
