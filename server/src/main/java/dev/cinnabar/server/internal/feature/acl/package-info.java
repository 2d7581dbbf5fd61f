/** Users, their passwords and what they may do. */
@NullMarked
package dev.cinnabar.server.internal.feature.acl;

import org.jspecify.annotations.NullMarked;
