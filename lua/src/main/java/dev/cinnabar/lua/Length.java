package dev.cinnabar.lua;

import org.jspecify.annotations.Nullable;

/** The {@code #} operator. */
final class Length extends Expr {
    private final Expr operand;
    private final Site site;

    Length(Expr operand, Site site) {
        this.operand = operand;
        this.site = site;
    }

    @Override
    @Nullable
    Object evaluate(LuaFrame frame) {
        return frame.rebox(evaluateNumber(frame));
    }

    @Override
    double evaluateNumber(LuaFrame frame) {
        Object value = operand.value(frame);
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
