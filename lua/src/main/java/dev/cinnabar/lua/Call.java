package dev.cinnabar.lua;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A call of a function or a method. */
final class Call extends Expr {
    /** The function or, for a method, the receiver. */
    private final Expr head;

    private final Indexing.@Nullable Field method;
    private final Expr[] args;
    private final boolean open;
    private final Site site;

    Call(Expr head, Indexing.@Nullable Field method, Expr[] args, Site site) {
        this.head = head;
        this.method = method;
        this.args = args;
        this.open = endsOpen(args);
        this.site = site;
    }

    @Override
    @Nullable
    Object evaluate(LuaFrame frame) {
        return LuaValues.first(invoke(frame, false));
    }

    @Override
    double evaluateNumber(LuaFrame frame) {
        return frame.unbox(evaluate(frame));
    }

    @Override
    @Nullable
    Object results(LuaFrame frame) {
        return invoke(frame, false);
    }

    @Override
    boolean isOpen() {
        return true;
    }

    /** Returns the results or, for a tail call of a Lua function, the frame that is to run instead of this one. */
    @Nullable
    Object invoke(LuaFrame frame, boolean tail) {
        Object first = head instanceof Indexing.Field field ? field.evaluate(frame) : head.value(frame);
        Object callee = method == null ? first : method.read(frame, first);
        int offset = method == null ? 0 : 1;
        if (callee instanceof Closure closure) {
            return invokeClosure(frame, closure, first, offset, tail);
        }
        @Nullable Object[] values = arguments(frame, first, offset);
        return Operators.call(frame.at(site), callee, values, site);
    }

    private @Nullable Object[] arguments(LuaFrame frame, @Nullable Object receiver, int offset) {
        @Nullable Object[] values = evaluateAll(frame, args, open, offset);
        if (offset > 0) {
            values[0] = receiver;
        }
        return values;
    }

    private @Nullable Object invokeClosure(
            LuaFrame frame, Closure closure, @Nullable Object receiver, int offset, boolean tail) {
        LuaFrame caller = tail ? Objects.requireNonNull(frame.caller) : frame;
        LuaFrame callee;
        if (open || offset + args.length > closure.code.parameterCount()) {
            @Nullable Object[] values = arguments(frame, receiver, offset);
            frame.site = site;
            callee = closure.enter(caller, values);
        } else {
            frame.site = site;
            callee = new LuaFrame(caller, closure);
            @Nullable Object[] slots = callee.slots;
            if (offset > 0) {
                slots[0] = receiver;
            }
            for (int i = 0; i < args.length; i++) {
                slots[offset + i] = args[i].value(frame);
            }
            // Calls among the arguments have moved the position.
            frame.site = site;
        }
        frame.loop(site);
        callee.tailCalled = tail;
        return tail ? callee : Closure.run(callee, closure.code);
    }
}
