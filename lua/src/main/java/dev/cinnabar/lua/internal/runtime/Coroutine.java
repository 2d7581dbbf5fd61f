package dev.cinnabar.lua.internal.runtime;

import dev.cinnabar.lua.LuaError;
import dev.cinnabar.lua.LuaString;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A coroutine, which runs on the stack of its resumer. A yield returns {@link Stat#SUSPENDED} through all the running
 * statements and calls, and each one that has more to do leaves a {@link Rest}. A resume runs those in turn, innermost
 * first. Those that it does not reach stay, so a switch costs the same at any depth. The compiler sees to it
 * that no expression is ever half evaluated at a yield.
 */
public final class Coroutine implements Memory.Holder {
    enum Status {
        SUSPENDED,
        RUNNING,
        NORMAL,
        DEAD
    }

    /** What remains of a statement or a call. */
    public interface Rest {
        /** Takes the outcome of the part that was suspended, and returns that of the whole. */
        @Nullable
        Object run(@Nullable Object outcome);
    }

    /** {@code coroutine.yield}. A call that can yield knows this function, and never runs it. */
    public static final AbstractFunction YIELD = new AbstractFunction() {
        @Override
        public Object call(Frame frame, @Nullable Object[] args) {
            throw frame.raise(LuaString.of("attempt to yield across metamethod/C-call boundary"));
        }
    };

    public Status status = Status.SUSPENDED;
    /** Why the last resume failed. */
    public @Nullable Object error;

    /** Null once it has started. */
    private @Nullable Closure body;
    /** The innermost is last, except while a yield is adding to them. */
    private final List<Rest> rests = new ArrayList<>();

    /** Whether it has yielded inside a function that {@link Prototype#isTall}. */
    private boolean tall;

    private @Nullable Object[] yielded = Values.NONE;
    private @Nullable Frame pausedAt;
    private @Nullable Frame resumedAt;

    public Coroutine(Closure body) {
        this.body = body;
    }

    @Override
    public @Nullable Object[] held() {
        return new Object[] {body, pausedAt, resumedAt, error, rests.toArray()};
    }

    /** Runs until the next yield or the end, and returns the values; or returns null, and sets {@link #error}. */
    public @Nullable Object resume(Frame frame, @Nullable Object[] args) {
        if (status != Status.SUSPENDED) {
            error = LuaString.of("cannot resume " + status.name().toLowerCase(Locale.ROOT) + " coroutine");
            return null;
        }
        State state = frame.state;
        Frame guard = frame.enterNative(args);
        Coroutine resumer = frame.coroutine;
        int floor = state.stackFloor;
        if (resumer != null) {
            resumer.status = Status.NORMAL;
        }
        status = Status.RUNNING;
        resumedAt = guard;
        state.stackFloor += State.STACK_LEVELS - guard.stackLeft;
        try {
            if (tall) {
                return state.<@Nullable Object>onLargeStack(() -> run(state, args));
            }
            return guard.isDeep() ? state.<@Nullable Object>withRoom(() -> run(state, args)) : run(state, args);
        } catch (LuaError | StackOverflowError | OutOfMemoryError e) {
            error = frame.caught(e);
            return null;
        } finally {
            state.stackFloor = floor;
            resumedAt = null;
            yielded = Values.NONE;
            if (resumer != null) {
                resumer.status = Status.RUNNING;
            }
            if (status != Status.SUSPENDED) {
                status = Status.DEAD;
                pausedAt = null;
                rests.clear();
            }
        }
    }

    private @Nullable Object run(State state, @Nullable Object[] args) {
        Object outcome = args;
        pausedAt = null;
        if (body != null) {
            Frame first = body.enter(new Frame(state, this), body.code.resumable(state), args, false);
            body = null;
            outcome = finishResumable(first, first);
        }
        int older = 0;
        while (outcome != Stat.SUSPENDED) {
            if (rests.isEmpty()) {
                return outcome;
            }
            older = rests.size() - 1;
            outcome = rests.remove(older).run(outcome);
        }
        for (int low = older, high = rests.size() - 1; low < high; low++, high--) {
            Collections.swap(rests, low, high);
        }
        status = Status.SUSPENDED;
        return yielded;
    }

    /** Starts a yield of the running coroutine. */
    public static Object suspend(Frame frame, @Nullable Object[] values) {
        frame.work(1);
        Coroutine running = Objects.requireNonNull(frame.coroutine);
        running.yielded = values;
        running.pausedAt = frame;
        return Stat.SUSPENDED;
    }

    /** Passes a yield on, and notes what is to follow when the part that yielded has ended. */
    public static Object then(Frame frame, Rest rest) {
        // A frame is free only while it is on the stack, which has a limit of its own.
        frame.allocate(Memory.TABLE + Memory.SLOT * (frame.slots.length + frame.numbers.length));
        Coroutine running = Objects.requireNonNull(frame.coroutine);
        running.tall |= frame.code != null && frame.code.isTall();
        running.rests.add(rest);
        return Stat.SUSPENDED;
    }

    /** As {@link Closure#finish}, for the resumable form of a function. */
    public static Object finishResumable(Frame callee, @Nullable Object outcome) {
        Object results = Closure.finish(outcome);
        return results == Stat.SUSPENDED ? then(callee, later -> finishResumable(callee, later)) : results;
    }
}
