/**
 * The commands with which an operator inspects and steers a server.
 *
 * <p>What is kept of a request is bounded:
 *
 * <ul>
 *   <li>In the slow log and the command logs: 32 words of 128 bytes by default, and as much of the client's name. The
 *       rest is counted.
 *   <li>In {@code MONITOR}: 0.4% of the heap, and 16 MB. A larger one is shown as in the slow log.
 * </ul>
 *
 * <p>Some figures of INFO mean something else than in Redis and Valkey. {@code eventloop_duration_cmd_sum} includes
 * reading requests, and {@code client_recent_max_*_buffer} are the current sizes. {@code used_memory_scripts} and
 * {@code used_memory_functions} count source bytes, and {@code used_memory_lua} and {@code used_memory_vm_*} estimate
 * compiled code only. Only Linux splits processor times into user and system time. As Valkey, INFO has
 * {@code redis_mode} beside {@code server_mode}, so that clients written for either server find theirs.
 */
@NullMarked
package dev.cinnabar.server.internal.feature.admin;

import org.jspecify.annotations.NullMarked;
