package dev.cinnabar.spring.internal.cache;

import dev.cinnabar.spring.internal.transaction.Transaction;
import dev.cinnabar.toolkit.internal.async.Threads;
import io.netty.channel.EventLoop;
import io.netty.util.internal.ThreadExecutorMap;
import reactor.core.scheduler.Schedulers;

/** Tells the threads that must not wait for Redis. */
final class EventLoops {
    private EventLoops() {}

    /** Reactor's, Netty's and the toolkit's own. A transaction has to stay on its thread, whichever that is. */
    static boolean mustNotBlock() {
        return (Schedulers.isInNonBlockingThread()
                        || Threads.isCallbackThread()
                        || ThreadExecutorMap.currentExecutor() instanceof EventLoop)
                && Transaction.current() == null;
    }

    /** Also Kotlin's shared dispatchers, for a method that is a coroutine. */
    static boolean mustNotBlock(boolean suspends) {
        return mustNotBlock()
                || (suspends
                        && Thread.currentThread().getClass().getName().startsWith("kotlinx.coroutines.scheduling.")
                        && Transaction.current() == null);
    }
}
