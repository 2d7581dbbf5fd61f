package dev.cinnabar.lua.internal.tree;

import dev.cinnabar.lua.internal.runtime.Closure;
import dev.cinnabar.lua.internal.runtime.Frame;
import dev.cinnabar.lua.internal.runtime.Operators;
import dev.cinnabar.lua.internal.runtime.Prototype;
import dev.cinnabar.lua.internal.runtime.Site;
import dev.cinnabar.lua.internal.runtime.Values;
import org.jspecify.annotations.Nullable;

/** A call of a function or a method. */
public sealed class Call extends Expr permits ResumableCall {

    /** The function or, for a method, the receiver. */
    public final Expr head;

    public final Indexing.@Nullable Field method;
    public final Expr[] args;
    private final boolean open;
    private final Site site;

    public Call(Expr head, Indexing.@Nullable Field method, Expr[] args, Site site) {
        this.head = head;
        this.method = method;
        this.args = args;
        this.open = endsOpen(args);
        this.site = site;
    }

    @Override
    public final @Nullable Object evaluate(Frame frame) {
        return Values.first(invoke(frame, false));
    }

    @Override
    public final @Nullable Object results(Frame frame) {
        return invoke(frame, false);
    }

    @Override
    public final boolean isOpen() {
        return true;
    }

    /** Returns the results or, for a tail call of a Lua function, the frame that is to run instead of this one. */
    final @Nullable Object invoke(Frame frame, boolean tail) {
        Object first = head instanceof Indexing.Field field ? field.evaluate(frame) : head.value(frame);
        Object callee = method == null ? first : method.read(frame, first);
        @Nullable Object[] values = evaluateAll(frame, args, open, method == null ? 0 : 1);
        if (method != null) {
            values[0] = first;
        }
        Object begun = begin(frame, callee, values, tail);
        return tail ? begun : complete(begun);
    }

    /** Returns the frame in which a Lua function is ready to run, or the results of any other. */
    public final @Nullable Object begin(Frame frame, @Nullable Object callee, @Nullable Object[] values, boolean tail) {
        frame.at(site).work(1);
        return callee instanceof Closure closure
                ? closure.enter(frame, codeOf(frame, closure), values, tail)
                : callOther(frame, callee, values);
    }

    /** The same, but a Lua function needs no array for its arguments. Those past {@code count} are nil. */
    public final @Nullable Object beginWithFew(
            Frame frame,
            @Nullable Object callee,
            @Nullable Object a,
            @Nullable Object b,
            @Nullable Object c,
            int count,
            boolean tail) {
        if (callee instanceof Closure closure && !closure.code.vararg) {
            frame.at(site).work(1);
            return frame.enter(closure, codeOf(frame, closure), a, b, c, tail);
        }
        return begin(frame, callee, Values.firstOf(count, a, b, c), tail);
    }

    /** The results, given what {@link #begin} returned. */
    final @Nullable Object complete(@Nullable Object begun) {
        return begun instanceof Frame callee ? finish(callee, callee.body().run(callee)) : begun;
    }

    Prototype codeOf(Frame frame, Closure closure) {
        return closure.code;
    }

    /** Turns the outcome of a function's body into its results. */
    public Object finish(Frame callee, @Nullable Object outcome) {
        return Closure.finish(outcome);
    }

    /** Calls what is not a Lua function. */
    @Nullable
    Object callOther(Frame frame, @Nullable Object callee, @Nullable Object[] values) {
        return Operators.callUncounted(frame, callee, values, site);
    }
}
