/**
 * The toolkit's entry point, {@link dev.cinnabar.toolkit.Cinnabar}, with its codecs and exceptions.
 *
 * <p>These notes on hosted services are from their documentation. The tests only imitate them:
 *
 * <ul>
 *   <li>Amazon ElastiCache, Azure Cache for Redis, Azure Managed Redis, Google Memorystore, Redis Cloud: The default
 *       policy is {@code volatile-lru}.
 *   <li>ElastiCache: A failover points the primary's DNS name at another node, and the toolkit connects again.
 *   <li>ElastiCache Serverless: It appears as a Cluster of one node, its policy cannot be changed, and it has no
 *       {@code WAIT}.
 *   <li>Azure Cache for Redis: It allows the {@code CLUSTER} commands that only read.
 *   <li>Redis Cloud and Redis Software: Without the OSS Cluster API, the shards share one address. {@code WAIT} counts
 *       at most one replica.
 * </ul>
 *
 * <p>Under a {@code volatile-*} policy, clients delete overdue keys within seconds, or ten minutes if their writer has
 * gone. Until then a replica can show them. The toolkit assumes such a policy if {@code INFO} leaves it out. Without
 * {@code INFO} it finds no replicas outside a Cluster.
 *
 * <p>A backup changes the replication id, and the toolkit carries on. Caches and Bloom filters start afresh only on
 * Redis 6 without a replica, and once on a server that has had no replica for an hour since a failover or restart.
 */
@NullMarked
package dev.cinnabar.toolkit;

import org.jspecify.annotations.NullMarked;
