package dev.cinnabar.server.internal.command.array;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Tells whether a compiled expression matches anywhere in a text. It follows all paths at once, so it reads each byte once and
 * no expression can stall the server or overflow its stack, as one can with {@code java.util.regex}. The sets of paths that it
 * meets become the states of a small cached automaton, which makes the usual byte one look-up.
 */
final class Regex {
    /** The place of the text's two ends among the bytes. */
    static final int EDGE = 256;

    private static final int MAX_STATES = 64;

    /** A condition on the bytes before and after a position. */
    interface Assertion {
        boolean holds(int before, int after);
    }

    /** One step of an expression. It takes a byte, or asserts, or branches; a step that does none of these is the match. */
    static final class Step {
        final int number;

        @Nullable
        BitSet bytes;

        @Nullable
        Assertion assertion;

        @Nullable
        Step next;

        @Nullable
        Step alternative;

        Step(int number) {
            this.number = number;
        }
    }

    /** The steps that wait for the next byte, and a byte of the same kind as the last. */
    private static final class State {
        final BitSet waiting;
        final int before;
        final @Nullable State[] following = new State[EDGE + 1];

        State(BitSet waiting, int before) {
            this.waiting = waiting;
            this.before = before;
        }
    }

    private final List<Step> steps;
    private final Step entry;
    private final Map<List<Object>, State> states = new HashMap<>();
    private final State matched = new State(new BitSet(), EDGE);
    private State start = new State(new BitSet(), EDGE);

    Regex(List<Step> steps, Step entry) {
        this.steps = steps;
        this.entry = entry;
    }

    static boolean isWord(int letter) {
        return letter == '_' || (letter < 128 && Character.isLetterOrDigit(letter));
    }

    int steps() {
        return steps.size();
    }

    boolean isFoundIn(Bytes text) {
        State state = start;
        for (int i = 0; i <= text.length(); i++) {
            int letter = i == text.length() ? EDGE : text.at(i) & 0xFF;
            State known = state.following[letter];
            state = known != null ? known : follow(state, letter);
            if (state == matched) {
                return true;
            }
        }
        return false;
    }

    private State follow(State from, int letter) {
        BitSet waiting = new BitSet();
        BitSet seen = new BitSet();
        ArrayDeque<Step> open = new ArrayDeque<>(List.of(entry));
        from.waiting.stream().forEach(number -> open.push(steps.get(number)));
        while (!open.isEmpty()) {
            Step step = open.pop();
            if (seen.get(step.number)) {
                continue;
            }
            seen.set(step.number);
            if (step.next == null) {
                from.following[letter] = matched;
                return matched;
            } else if (step.bytes != null) {
                waiting.set(step.next.number, waiting.get(step.next.number) || step.bytes.get(letter));
            } else if (step.assertion == null || step.assertion.holds(from.before, letter)) {
                open.push(step.next);
                if (step.alternative != null) {
                    open.push(step.alternative);
                }
            }
        }
        if (states.size() == MAX_STATES) {
            states.clear();
            start = new State(new BitSet(), EDGE);
        }
        int kind = isWord(letter) ? '_' : ' ';
        State next = states.computeIfAbsent(List.of(waiting, kind), unused -> new State(waiting, kind));
        from.following[letter] = next;
        return next;
    }
}
