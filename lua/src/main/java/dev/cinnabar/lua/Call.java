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
        Prototype code = closure.code;
        LuaFrame caller = tail ? Objects.requireNonNull(frame.caller) : frame;
        LuaFrame callee;
        if (open || offset + args.length > code.parameterCount()) {
            @Nullable Object[] values = arguments(frame, receiver, offset);
            frame.site = site;
            callee = closure.enter(caller, values);
        } else {
            // The arguments go straight into the slots of the new frame.
            int count = offset + args.length;
            Object first = offset > 0 ? receiver : count > 0 ? args[0].value(frame) : null;
            Object second = count > 1 ? args[1 - offset].value(frame) : null;
            @Nullable Object[] slots = code.newSlots(first, second);
            for (int i = 2; i < count; i++) {
                slots[i] = args[i - offset].value(frame);
            }
            frame.site = site;
            callee = new LuaFrame(caller, closure, slots);
        }
        frame.loop(site);
        callee.tailCalled = tail;
        return tail ? callee : Closure.run(callee, code);
    }
}
