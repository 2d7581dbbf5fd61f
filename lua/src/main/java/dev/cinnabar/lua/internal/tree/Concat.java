package dev.cinnabar.lua.internal.tree;

import dev.cinnabar.lua.LuaString;
import dev.cinnabar.lua.internal.runtime.ByteBuilder;
import dev.cinnabar.lua.internal.runtime.Frame;
import dev.cinnabar.lua.internal.runtime.Metamethod;
import dev.cinnabar.lua.internal.runtime.Operators;
import dev.cinnabar.lua.internal.runtime.Site;
import dev.cinnabar.lua.internal.text.NumberPrinter;
import org.jspecify.annotations.Nullable;

/** A whole chain of {@code ..}, joined with one copy. */
public final class Concat extends Expr {
    public final Expr[] parts;
    private final Site[] sites;

    public Concat(Expr[] parts, Site[] sites) {
        this.parts = parts;
        this.sites = sites;
    }

    @Override
    public @Nullable Object evaluate(Frame frame) {
        return apply(frame, evaluateAll(frame, parts, false, 0));
    }

    public @Nullable Object apply(Frame frame, @Nullable Object[] values) {
        int last = values.length - 1;
        // The operator binds to the right, which only metamethods and errors can tell.
        while (last > 0) {
            int first = last + 1;
            while (first > 0 && isText(values[first - 1])) {
                first--;
            }
            if (first < last) {
                values[first] = join(frame, values, first, last);
                last = first;
            } else {
                last--;
                values[last] = byMetamethod(frame, values[last], values[last + 1], last);
            }
        }
        return values[0];
    }

    private static boolean isText(@Nullable Object value) {
        return value instanceof LuaString || value instanceof Double;
    }

    private static LuaString join(Frame frame, @Nullable Object[] values, int first, int last) {
        long length = 0;
        for (int i = first; i <= last; i++) {
            byte[] text =
                    values[i] instanceof LuaString string ? string.bytes() : NumberPrinter.print((Double) values[i]);
            values[i] = text;
            length += text.length;
        }
        byte[] joined = ByteBuilder.newBytes(frame, length);
        int at = 0;
        for (int i = first; i <= last; i++) {
            byte[] text = (byte[]) values[i];
            System.arraycopy(text, 0, joined, at, text.length);
            at += text.length;
        }
        return LuaString.wrap(joined);
    }

    private @Nullable Object byMetamethod(Frame frame, @Nullable Object left, @Nullable Object right, int index) {
        Object handler = Metamethod.CONCAT.ofEither(frame.at(sites[index]), left, right);
        if (handler == null) {
            throw Operators.typeError(
                    frame, "concatenate", isText(left) ? right : left, sites[isText(left) ? index + 1 : index]);
        }
        return Operators.apply(frame, handler, left, right);
    }
}
