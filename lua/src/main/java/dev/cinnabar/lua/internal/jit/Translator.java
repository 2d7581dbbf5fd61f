package dev.cinnabar.lua.internal.jit;

import dev.cinnabar.lua.internal.jit.Assembler.Local;
import dev.cinnabar.lua.internal.runtime.Frame;
import dev.cinnabar.lua.internal.runtime.Stat;
import dev.cinnabar.lua.internal.runtime.Values;
import dev.cinnabar.lua.internal.tree.Expr;
import dev.cinnabar.lua.internal.tree.Indexing;
import dev.cinnabar.lua.internal.tree.Place;
import dev.cinnabar.lua.internal.tree.ResumableCall;
import dev.cinnabar.lua.internal.tree.Statements;
import dev.cinnabar.lua.internal.tree.Variables;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.objectweb.asm.Label;
import org.objectweb.asm.Opcodes;

/**
 * Turns a tree into one JVM method, so that the JIT can compile it as a whole.
 *
 * <p>The method replaces only the walk from node to node. It evaluates a node's operands and hands them to the same
 * method of that node as the tree does, on the same frame. So any node may also be left to run as a tree. Loops always
 * are: their bodies are translated by themselves, and can be replaced between two turns.
 */
final class Translator {
    private record Position(Statements.Block block, int next) {}

    /** An object, or else a number and what {@link Frame#setAside} returned for it. */
    private record Value(Local object, @Nullable Local number) {}

    private final Assembler code = new Assembler();
    private final ExprTranslator expressions = new ExprTranslator(code);
    /** The blocks around the statement that is being translated, innermost first. */
    private final ArrayDeque<Position> blocks = new ArrayDeque<>();

    private Translator() {}

    /** A statement that does the same as the tree; null if that is too large. */
    static @Nullable Stat translate(Stat tree) {
        Translator translator = new Translator();
        Assembler code = translator.code;
        translator.statement(tree);
        code.op(Opcodes.ACONST_NULL);
        code.op(Opcodes.ARETURN);
        return code.isFull() ? null : code.finish();
    }

    private void statement(Stat node) {
        code.scope(() -> write(node));
    }

    private void write(Stat node) {
        if (node instanceof Statements.Block block) {
            for (int i = 0; i < block.statements.length && !code.isFull(); i++) {
                blocks.push(new Position(block, i + 1));
                statement(block.statements[i]);
                blocks.pop();
            }
        } else if (node instanceof Statements.If choice) {
            choose(choice);
        } else if (node instanceof Statements.SetLocal set) {
            storeItem(expressions.slots, set.slot, () -> expressions.value(set.value), Opcodes.AASTORE);
        } else if (node instanceof Statements.SetNumber set) {
            storeItem(expressions.numbers, set.slot, () -> expressions.number(set.value), Opcodes.DASTORE);
        } else if (node instanceof Statements.Assign assign) {
            assign(new Place[] {assign.target}, new Expr[] {assign.value});
        } else if (node instanceof Statements.AssignList list) {
            assign(list.targets, list.sources);
        } else if (node instanceof Statements.Declare declare) {
            declare(declare);
        } else if (node instanceof Statements.Invoke invoke) {
            expressions.invoke(invoke.call, false);
            code.op(Opcodes.POP);
        } else if (node instanceof Statements.ReturnOne result) {
            expressions.value(result.value);
            returnResults();
        } else if (node instanceof Statements.ReturnList result) {
            expressions.evaluateAll(result.values);
            returnResults();
        } else if (node instanceof Statements.TailCall result) {
            expressions.invoke(result.call, true);
            returnResults();
        } else if (node instanceof ResumableCall.Step step) {
            expressions.begin(step);
            expressions.invoke(step.call, false);
            code.call(ResumableCall.Step.class, "keep");
            leaveUnlessNull();
        } else {
            expressions.begin(node);
            code.call(Stat.class, "run");
            leaveUnlessNull();
        }
    }

    private void choose(Statements.If choice) {
        Label end = new Label();
        for (int i = 0; i < choice.branches.length && !code.isFull(); i++) {
            Label next = new Label();
            if (i < choice.conditions.length) {
                expressions.test(choice.conditions[i]);
                code.jump(Opcodes.IFEQ, next);
            }
            statement(choice.branches[i]);
            code.jump(Opcodes.GOTO, end);
            code.place(next);
        }
        code.place(end);
    }

    private void returnResults() {
        code.call(Stat.class, "returned");
        code.op(Opcodes.ARETURN);
    }

    private void leaveUnlessNull() {
        Label onward = new Label();
        Local outcome = code.store(false);
        code.load(outcome);
        code.jump(Opcodes.IFNULL, onward);
        for (Position position : blocks) {
            expressions.begin(position.block());
            code.load(outcome);
            code.pushInt(position.next());
            code.call(Statements.Block.class, "leave");
        }
        code.load(outcome);
        code.op(Opcodes.ARETURN);
        code.place(onward);
    }

    private void storeItem(Local array, int index, Runnable value, int opcode) {
        code.load(array);
        code.pushInt(index);
        value.run();
        code.op(opcode);
    }

    private void declare(Statements.Declare declare) {
        List<Value> values = evaluate(declare.targets, declare.sources);
        for (int i = 0; i < declare.targets.length; i++) {
            Place target = declare.targets[i];
            if (target instanceof Variables.BoxedLocal) {
                expressions.begin(target);
                code.load(values.get(i).object());
                code.call(Place.class, "declare");
            } else {
                store(target, locate(target), values.get(i));
            }
        }
    }

    private void assign(Place[] targets, Expr[] sources) {
        List<List<Local>> locations = new ArrayList<>();
        for (Place target : targets) {
            locations.add(locate(target));
        }
        List<Value> values = evaluate(targets, sources);
        for (int i = targets.length - 1; i >= 0; i--) {
            store(targets[i], locations.get(i), values.get(i));
        }
    }

    /** Evaluates what the target's method for storing takes between the frame and the value. */
    private List<Local> locate(Place target) {
        if (target instanceof Indexing.Element element) {
            expressions.value(element.target);
            Local container = code.store(false);
            expressions.numberAndAside(element.key);
            Local aside = code.store(false);
            return List.of(container, code.store(true), aside);
        }
        return target instanceof Indexing.Named ? List.of(expressions.locate(target)) : List.of();
    }

    /** Evaluates the sources, and returns a value for each target. */
    private List<Value> evaluate(Place[] targets, Expr[] sources) {
        List<Value> values = new ArrayList<>();
        if (targets.length == sources.length) {
            for (int i = 0; i < targets.length; i++) {
                if (targets[i].isUnboxed() && sources[i].isUnboxed()) {
                    expressions.numberAndAside(sources[i]);
                    values.add(new Value(code.store(false), code.store(true)));
                } else {
                    expressions.value(sources[i]);
                    values.add(new Value(code.store(false), null));
                }
            }
            return values;
        }
        expressions.evaluateAll(sources);
        Local all = code.store(false);
        for (int i = 0; i < targets.length; i++) {
            code.load(all);
            code.pushInt(i);
            code.call(Values.class, "at");
            values.add(new Value(code.store(false), null));
        }
        return values;
    }

    private void store(Place target, List<Local> location, Value value) {
        Local number = value.number();
        if (target.valueSlot >= 0) {
            storeItem(expressions.slots, target.valueSlot, () -> code.load(value.object()), Opcodes.AASTORE);
        } else if (number != null && target.numberSlot >= 0) {
            storeItem(expressions.numbers, target.numberSlot, () -> code.load(number), Opcodes.DASTORE);
        } else if (number != null) {
            expressions.begin(target);
            code.load(number);
            code.load(value.object());
            code.call(Variables.MixedLocal.class, "write");
        } else {
            expressions.begin(target);
            location.forEach(code::load);
            if (location.isEmpty()) {
                code.op(Opcodes.ACONST_NULL);
            }
            code.load(value.object());
            if (target instanceof Indexing.Element) {
                code.call(Indexing.Element.class, "write");
            } else {
                code.call(Place.class, "assign");
            }
        }
    }
}
