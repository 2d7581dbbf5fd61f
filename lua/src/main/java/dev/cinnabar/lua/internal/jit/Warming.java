package dev.cinnabar.lua.internal.jit;

import dev.cinnabar.lua.internal.runtime.Frame;
import dev.cinnabar.lua.internal.runtime.Stat;
import dev.cinnabar.lua.internal.runtime.State;
import dev.cinnabar.lua.internal.tree.Statements;
import java.util.Arrays;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The body of a function or a loop, which counts its runs until it is worth a JVM class, and then gives way to that. */
public final class Warming extends Stat {
    /** Bounds the classes of one state, which live outside the heap. */
    public static final int MAX_CLASSES = 2_000;

    private final Stat tree;
    private final Consumer<Stat> replace;
    private int runs;

    public Warming(Stat tree, Consumer<Stat> replace) {
        this.tree = tree;
        this.replace = replace;
    }

    @Override
    public @Nullable Object run(Frame frame) {
        return (runs++ < frame.state.warmingRuns ? tree : heat(frame.state)).run(frame);
    }

    private Stat heat(State state) {
        runs = 0;
        if (state.translations.size() >= MAX_CLASSES) {
            return tree;
        }
        Stat faster = state.<@Nullable Stat>onLargeStack(() -> Translator.translate(tree));
        if (faster == null) {
            faster = inParts();
        } else {
            state.translations.add(faster);
        }
        replace.accept(faster);
        return faster;
    }

    /** The parts of what is too large for one class warm up separately. */
    private Stat inParts() {
        if (tree instanceof Statements.Block block) {
            Stat[] all = block.statements;
            return new Statements.Block(warming(new Stat[] {
                Statements.sequence(Arrays.asList(all).subList(0, all.length / 2)),
                Statements.sequence(Arrays.asList(all).subList(all.length / 2, all.length))
            }));
        }
        return tree instanceof Statements.If choice
                ? new Statements.If(choice.conditions, warming(choice.branches.clone()))
                : tree;
    }

    private static Stat[] warming(Stat[] parts) {
        Arrays.setAll(parts, i -> new Warming(parts[i], faster -> parts[i] = faster));
        return parts;
    }
}
