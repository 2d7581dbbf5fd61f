/**
 * The server's indexes, kept in step with its keys. All of it runs on the engine.
 *
 * <p>A write only notes its key. The {@link dev.cinnabar.search.internal.index.Feed} later copies the key's content and queues it
 * for Lucene. A query first has the feed take all noted keys and those past their deadline, and then gets a view of exactly that
 * moment. So an index is never behind, and a write never waits for Lucene unless its queue is full.
 */
@NullMarked
package dev.cinnabar.search.internal.index;

import org.jspecify.annotations.NullMarked;
