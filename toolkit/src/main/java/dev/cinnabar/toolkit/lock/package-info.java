/**
 * Locks and semaphores across processes. Start from {@link dev.cinnabar.toolkit.lock.Locks}.
 *
 * <p>The stored keys:
 *
 * <ul>
 *   <li>{@code lock:{name}}, {@code quorum:{name}}: A string: 16 digits of grant number; then, while held, {@code w}
 *       (someone waits) or {@code -}, and the hold's id. It expires with the lease, or 10 s after the release
 *   <li>{@code rwlock:{name}}, {@code semaphore:{name}}: A sorted set of {@code <id>#<n>} by the end of the lease, in
 *       milliseconds. It expires with the last lease
 *   <li>The same with {@code :state}: A hash: {@code grant}, {@code waiting}, {@code writer}, {@code nextWriter},
 *       {@code nextWriterUntil}. It expires 10 s after the last lease
 * </ul>
 *
 * <p>A token is the grant number times 1,000, plus the local hand-overs so far. Releases are published on a channel
 * named like the key.
 */
@NullMarked
package dev.cinnabar.toolkit.lock;

import org.jspecify.annotations.NullMarked;
