package dev.cinnabar.lua.internal.jit;

import static dev.cinnabar.lua.internal.jit.Assembler.FRAME;

import dev.cinnabar.lua.LuaValues;
import dev.cinnabar.lua.internal.jit.Assembler.Local;
import dev.cinnabar.lua.internal.runtime.Frame;
import dev.cinnabar.lua.internal.runtime.Stat;
import dev.cinnabar.lua.internal.runtime.Values;
import dev.cinnabar.lua.internal.tree.Arithmetic;
import dev.cinnabar.lua.internal.tree.Call;
import dev.cinnabar.lua.internal.tree.Concat;
import dev.cinnabar.lua.internal.tree.Conditions;
import dev.cinnabar.lua.internal.tree.Expr;
import dev.cinnabar.lua.internal.tree.Indexing;
import dev.cinnabar.lua.internal.tree.Length;
import dev.cinnabar.lua.internal.tree.Place;
import dev.cinnabar.lua.internal.tree.Variables;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.objectweb.asm.Label;
import org.objectweb.asm.Opcodes;

/** The part of {@link Translator} for expressions. Each method leaves on the stack what its namesake in {@link Expr} returns. */
final class ExprTranslator {
    /** What lies deeper stays a tree. */
    private static final int MAX_DEPTH = 24;

    final Local slots;
    final Local numbers;
    private final Assembler code;
    private int depth;

    ExprTranslator(Assembler code) {
        this.code = code;
        code.load(FRAME);
        code.getField(Frame.class, "slots", Object[].class);
        slots = code.store(false);
        code.load(FRAME);
        code.getField(Frame.class, "numbers", double[].class);
        numbers = code.store(false);
    }

    /** Pushes the receiver and the first argument of a node's method. */
    void begin(Object node) {
        code.push(node);
        code.load(FRAME);
    }

    private void nested(Expr node, String inTree, Runnable translation) {
        depth++;
        if (depth > MAX_DEPTH || code.isFull()) {
            ask(node, inTree);
        } else {
            translation.run();
        }
        depth--;
    }

    private void ask(Expr node, String method) {
        begin(node);
        code.call(Expr.class, method);
    }

    void value(Expr node) {
        nested(node, "value", () -> translateValue(node));
    }

    private void translateValue(Expr node) {
        if (node.valueSlot >= 0) {
            code.load(slots);
            code.pushInt(node.valueSlot);
            code.op(Opcodes.AALOAD);
        } else if (node instanceof Variables.Constant) {
            code.push(node.constant);
        } else if (node.isUnboxed() && !(node instanceof Variables.MixedLocal)) {
            code.load(FRAME);
            number(node);
            code.call(Frame.class, "rebox");
        } else if (node instanceof Conditions.Condition condition) {
            truth(condition);
            code.call(Values.class, "box");
        } else if (node instanceof Conditions.Logical logical) {
            Label end = new Label();
            value(logical.left);
            code.op(Opcodes.DUP);
            code.call(LuaValues.class, "isTrue");
            code.jump(logical.settledBy ? Opcodes.IFNE : Opcodes.IFEQ, end);
            code.op(Opcodes.POP);
            value(logical.right);
            code.place(end);
        } else if (node instanceof Call call) {
            invoke(call, false);
            code.call(Values.class, "first");
        } else if (node instanceof Variables.FirstResult first) {
            value(first.inner);
        } else if (node instanceof Indexing.Named named) {
            read(named, locate(named));
        } else if (node instanceof Indexing.Element element) {
            begin(element);
            value(element.target);
            number(element.key);
            code.call(Indexing.Element.class, "read");
        } else if (node instanceof Concat concat) {
            begin(concat);
            array(stored(concat.parts, false));
            code.call(Concat.class, "apply");
        } else {
            ask(node, "evaluate");
        }
    }

    Local locate(Place place) {
        if (place instanceof Indexing.Field field) {
            value(field.target);
        } else {
            begin(place);
            code.call(Place.class, "locate");
        }
        return code.store(false);
    }

    /** The first try is a call of its own, which is small enough for the JIT to inline. */
    private void read(Indexing.Named named, Local target) {
        Label end = new Label();
        code.push(named);
        code.load(target);
        code.call(Indexing.Named.class, "readRemembered");
        code.op(Opcodes.DUP);
        code.jump(Opcodes.IFNONNULL, end);
        code.op(Opcodes.POP);
        begin(named);
        code.load(target);
        code.call(Indexing.Named.class, "read");
        code.place(end);
    }

    void number(Expr node) {
        nested(node, "number", () -> translateNumber(node));
    }

    private void translateNumber(Expr node) {
        if (node.numberSlot >= 0) {
            code.load(numbers);
            code.pushInt(node.numberSlot);
            code.op(Opcodes.DALOAD);
        } else if (node.constant instanceof Double number) {
            code.pushDouble(number);
        } else if (node instanceof Arithmetic arithmetic) {
            begin(arithmetic);
            numberAndAside(arithmetic.left);
            number(arithmetic.right);
            code.push(arithmetic.event);
            code.call(Arithmetic.class, "apply");
        } else if (node instanceof Length length) {
            begin(length);
            value(length.operand);
            code.call(Length.class, "apply");
        } else if (node instanceof Variables.MixedLocal) {
            ask(node, "evaluateNumber");
        } else {
            code.load(FRAME);
            value(node);
            code.call(Frame.class, "unbox");
        }
    }

    /** Pushes a number, and what {@link Frame#setAside} returns for it. */
    void numberAndAside(Expr node) {
        number(node);
        Local number = code.store(true);
        code.load(number);
        code.load(FRAME);
        code.load(number);
        code.call(Frame.class, "setAside");
    }

    void test(Expr node) {
        nested(node, "test", () -> truth(node));
    }

    private void truth(Expr node) {
        if (node instanceof Conditions.Logical logical) {
            Label end = new Label();
            test(logical.left);
            code.op(Opcodes.DUP);
            code.jump(logical.settledBy ? Opcodes.IFNE : Opcodes.IFEQ, end);
            code.op(Opcodes.POP);
            test(logical.right);
            code.place(end);
        } else if (node instanceof Conditions.Not not) {
            test(not.operand);
            code.pushInt(1);
            code.op(Opcodes.IXOR);
        } else if (node instanceof Conditions.Equal equal) {
            begin(equal);
            value(equal.left);
            value(equal.right);
            code.call(Conditions.Equal.class, "apply");
        } else if (node instanceof Conditions.Numeric comparison) {
            begin(comparison);
            numberAndAside(comparison.left);
            number(comparison.right);
            code.call(Conditions.Numeric.class, "apply");
        } else {
            value(node);
            code.call(LuaValues.class, "isTrue");
        }
    }

    private void results(Expr node) {
        if (node instanceof Call call) {
            nested(node, "results", () -> invoke(call, false));
        } else {
            ask(node, "results");
        }
    }

    void invoke(Call call, boolean tail) {
        beginCall(call, tail);
        if (!tail) {
            complete(call);
        }
    }

    /** {@link Call#complete} written out, so that the JIT learns for each call which code it runs. */
    private void complete(Call call) {
        Label end = new Label();
        code.op(Opcodes.DUP);
        code.instanceOf(Frame.class);
        code.jump(Opcodes.IFEQ, end);
        code.cast(Frame.class);
        Local callee = code.store(false);
        code.push(call);
        code.load(callee);
        code.load(callee);
        code.call(Frame.class, "body");
        code.load(callee);
        code.call(Stat.class, "run");
        code.call(Call.class, "finish");
        code.place(end);
    }

    private void beginCall(Call call, boolean tail) {
        begin(call);
        List<Local> args = new ArrayList<>();
        value(call.head);
        if (call.method != null) {
            args.add(code.store(false));
            read(call.method, args.get(0));
        }
        boolean open = Expr.endsOpen(call.args);
        args.addAll(stored(call.args, open));
        if (open || args.size() > Frame.FEW_ARGUMENTS) {
            list(args, open);
            code.pushInt(tail ? 1 : 0);
            code.call(Call.class, "begin");
            return;
        }
        for (int i = 0; i < Frame.FEW_ARGUMENTS; i++) {
            loadOrNil(i < args.size() ? args.get(i) : null);
        }
        code.pushInt(args.size());
        code.pushInt(tail ? 1 : 0);
        code.call(Call.class, "beginWithFew");
    }

    private void loadOrNil(@Nullable Local local) {
        if (local == null) {
            code.op(Opcodes.ACONST_NULL);
        } else {
            code.load(local);
        }
    }

    void evaluateAll(Expr[] nodes) {
        boolean open = Expr.endsOpen(nodes);
        list(stored(nodes, open), open);
    }

    /** Evaluates the nodes into variables, since an array that is filled as it is made needs no write barriers. */
    private List<Local> stored(Expr[] nodes, boolean open) {
        List<Local> locals = new ArrayList<>();
        for (int i = 0; i < nodes.length && !code.isFull(); i++) {
            if (open && i == nodes.length - 1) {
                results(nodes[i]);
            } else {
                value(nodes[i]);
            }
            locals.add(code.store(false));
        }
        return locals;
    }

    private void list(List<Local> values, boolean open) {
        if (!open) {
            array(values);
        } else if (values.size() == 1) {
            code.load(values.get(0));
            code.call(Values.class, "all");
        } else {
            code.load(FRAME);
            array(values);
            code.call(Expr.class, "spreadLast");
        }
    }

    private void array(List<Local> values) {
        code.newArray(values.size());
        for (int i = 0; i < values.size(); i++) {
            code.op(Opcodes.DUP);
            code.pushInt(i);
            code.load(values.get(i));
            code.op(Opcodes.AASTORE);
        }
    }
}
