/**
 * Login sessions.
 *
 * <p>The stored keys, each with its type and content:
 *
 * <ul>
 *   <li>{@code session:{<name>|<user's hash>}}: sorted set; session ids by expiry. It expires with the last.
 *   <li>The same with {@code :records}: hash; {@code user}, each session's data under its id, and its start under
 *       {@code <id>@}
 * </ul>
 */
@NullMarked
package dev.cinnabar.toolkit.session;

import org.jspecify.annotations.NullMarked;
