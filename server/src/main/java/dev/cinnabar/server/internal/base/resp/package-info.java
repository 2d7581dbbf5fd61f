/** The wire protocol: requests parsed in place, and replies in RESP2 or RESP3. */
@NullMarked
package dev.cinnabar.server.internal.base.resp;

import org.jspecify.annotations.NullMarked;
