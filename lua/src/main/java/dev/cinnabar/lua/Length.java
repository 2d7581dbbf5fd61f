package dev.cinnabar.lua;

import org.jspecify.annotations.Nullable;

/** The {@code #} operator. */
final class Length extends Calculation {
    final Expr operand;
    private final Site site;

    Length(Expr operand, Site site) {
        this.operand = operand;
        this.site = site;
    }

    @Override
    double evaluateNumber(LuaFrame frame) {
        return apply(frame, operand.value(frame));
    }

    double apply(LuaFrame frame, @Nullable Object value) {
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
