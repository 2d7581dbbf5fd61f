package dev.cinnabar.lua;

import java.util.Objects;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A coroutine on a thread of its own, made at the first resume. Control passes by semaphore, so only one thread of a
 * state runs at a time, and each sees what the others wrote. Host code is handed back to the host's thread.
 */
final class Coroutine implements Memory.Holder {
    static final int MAX_STARTED = 500;
    private static final long STACK_BYTES = 16L << 20;
    private static final int STACK_LEVELS = 2_500 * Prototype.MIN_STACK_COST;

    enum Status {
        SUSPENDED,
        RUNNING,
        NORMAL,
        DEAD
    }

    Status status = Status.SUSPENDED;
    private final LuaState state;
    private final Closure body;
    private final Semaphore coroutineTurn = new Semaphore(0);
    private final Semaphore resumerTurn = new Semaphore(0);
    private @Nullable Thread thread;
    private @Nullable Object[] transfer = LuaValues.NONE;
    private @Nullable LuaFrame pausedAt;
    private @Nullable Throwable failure;
    private @Nullable Runnable hostTask;
    private boolean killed;

    Coroutine(LuaState state, Closure body) {
        this.state = state;
        this.body = body;
    }

    @Override
    public @Nullable Object[] held() {
        return new Object[] {body, pausedAt};
    }

    /** Runs until the next yield or the end; returns true and the values, or false and the error. */
    @Nullable
    Object[] resume(LuaFrame frame, @Nullable Object[] args) {
        if (status != Status.SUSPENDED) {
            return Builtin.pair(false, LuaString.of("cannot resume " + Builtin.nameOf(status) + " coroutine"));
        }
        if (thread == null) {
            start(frame);
        }
        Coroutine resumer = state.coroutine;
        if (resumer != null) {
            resumer.status = Status.NORMAL;
        }
        state.resumers.push(frame);
        status = Status.RUNNING;
        transfer = args;
        for (Runnable task = switchTo(resumer); task != null; task = switchTo(resumer)) {
            if (resumer == null) {
                task.run();
            } else {
                resumer.handOver(task);
            }
        }
        state.resumers.pop();
        if (resumer != null) {
            resumer.status = Status.RUNNING;
        }
        if (status == Status.DEAD) {
            finish();
        }
        frame.work(100);
        return failure == null
                ? LuaValues.prepend(true, transfer)
                : Builtin.pair(false, BaseLibrary.caught(frame, failure));
    }

    /** Lets the coroutine run; returns the host task that it paused for, if any. */
    private @Nullable Runnable switchTo(@Nullable Coroutine resumer) {
        state.coroutine = this;
        hostTask = null;
        coroutineTurn.release();
        resumerTurn.acquireUninterruptibly();
        state.coroutine = resumer;
        return hostTask;
    }

    private void start(LuaFrame frame) {
        if (state.startedCoroutines.size() >= MAX_STARTED) {
            throw frame.error("too many coroutines (limit is " + MAX_STARTED + ")");
        }
        Thread created = new Thread(null, this::run, "cinnabar-lua-coroutine", STACK_BYTES);
        created.setDaemon(true);
        created.start();
        thread = created;
        state.startedCoroutines.add(this);
    }

    private void run() {
        coroutineTurn.acquireUninterruptibly();
        try {
            transfer = LuaValues.all(body.call(new LuaFrame(state, null, LuaValues.NONE, STACK_LEVELS), transfer));
        } catch (RuntimeException | Error e) {
            failure = e;
        } finally {
            status = Status.DEAD;
            resumerTurn.release();
        }
    }

    @Nullable
    Object[] suspend(LuaFrame frame, @Nullable Object[] values) {
        transfer = values;
        pausedAt = frame;
        status = Status.SUSPENDED;
        pause();
        pausedAt = null;
        if (killed) {
            throw frame.abort(null);
        }
        return transfer;
    }

    private void pause() {
        resumerTurn.release();
        coroutineTurn.acquireUninterruptibly();
    }

    private void handOver(Runnable task) {
        hostTask = task;
        pause();
    }

    /** Called on the coroutine's thread. */
    @Nullable
    Object onHostThread(Supplier<@Nullable Object> work) {
        HostCall call = new HostCall(work);
        handOver(call);
        if (call.failure instanceof Error error) {
            throw error;
        }
        if (call.failure instanceof RuntimeException exception) {
            throw exception;
        }
        return call.result;
    }

    /** Unwinds a suspended coroutine and ends its thread. */
    void kill() {
        killed = true;
        switchTo(null);
        finish();
    }

    private void finish() {
        state.startedCoroutines.remove(this);
        try {
            Objects.requireNonNull(thread).join();
        } catch (InterruptedException e) {
            // The thread has nothing left to do but exit.
            Thread.currentThread().interrupt();
        }
    }

    private static final class HostCall implements Runnable {
        private final Supplier<@Nullable Object> work;
        private @Nullable Object result;
        private @Nullable Throwable failure;

        HostCall(Supplier<@Nullable Object> work) {
            this.work = work;
        }

        @Override
        public void run() {
            try {
                result = work.get();
            } catch (RuntimeException | Error e) {
                failure = e;
            }
        }
    }
}
