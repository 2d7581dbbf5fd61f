package dev.cinnabar.lua.internal.tree;

import dev.cinnabar.lua.LuaString;
import dev.cinnabar.lua.LuaTable;
import dev.cinnabar.lua.internal.runtime.Frame;
import dev.cinnabar.lua.internal.runtime.Metamethod;
import dev.cinnabar.lua.internal.runtime.Operators;
import dev.cinnabar.lua.internal.runtime.Site;
import org.jspecify.annotations.Nullable;

/** The {@code #} operator. */
public final class Length extends Calculation {
    public final Expr operand;
    private final Site site;

    public Length(Expr operand, Site site) {
        this.operand = operand;
        this.site = site;
    }

    @Override
    public double evaluateNumber(Frame frame) {
        return apply(frame, operand.value(frame));
    }

    public double apply(Frame frame, @Nullable Object value) {
        if (value instanceof LuaTable table) {
            return table.length();
        }
        if (value instanceof LuaString string) {
            return string.length();
        }
        Object handler = Metamethod.LEN.of(frame.at(site), value);
        if (handler == null) {
            throw Operators.typeError(frame, "get length of", value, site);
        }
        return frame.unbox(Operators.apply(frame, handler, value, null));
    }
}
