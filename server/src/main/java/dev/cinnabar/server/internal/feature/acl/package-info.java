/**
 * Users, their passwords and what they may do.
 *
 * <p>An ACL file may have {@code #} comments, tabs and a byte-order mark, and its errors never show a rule that could
 * be a password. A password may be any bytes. {@code sanitize-payload} and {@code skip-sanitize-payload} are accepted
 * and mean nothing, as payloads are always checked. {@code ACL LOG} cuts a key, channel, user or client at 4,096 bytes.
 */
@NullMarked
package dev.cinnabar.server.internal.feature.acl;

import org.jspecify.annotations.NullMarked;
