/**
 * Both ends of Redis's replication protocol, and the commands that wait for replicas or hand over to one.
 *
 * <ul>
 *   <li>A replica confirms only what it has applied and, with {@code appendonly yes}, logged. After a full sync it
 *       first writes a new log. If it is promoted meanwhile, {@code REPLICAOF NO ONE} and writes wait for that.
 *   <li>With {@code flush-before-load}, a replica drops its old data before it loads a snapshot.
 *   <li>An incomplete replica tries a full sync after a second, and then less often, down to once a minute. Its files
 *       keep its last whole state, so a restart makes it an ordinary replica that is out of date.
 *   <li>A replica passes the stream on to its own replicas byte for byte, and all replicas share one copy of it. They
 *       get commands that both Redis and Valkey know wherever there are any.
 *   <li>With {@code repl-diskless-sync no}, a snapshot goes through a temporary file. Temporary files go to
 *       {@code dir}, or to the system's folder for them if the server saves nothing.
 * </ul>
 */
@NullMarked
package dev.cinnabar.server.internal.feature.replication;

import org.jspecify.annotations.NullMarked;
