package dev.cinnabar.search.internal.base;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cinnabar.server.extension.Call;
import dev.cinnabar.server.extension.ErrorReply;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Reads a copy of a command's arguments from left to right. */
public final class Arguments {
    private final List<byte[]> words;
    private int next;

    public Arguments(List<byte[]> words) {
        this.words = words;
    }

    /** Copies a call's arguments, starting with the one at {@code first}. */
    public static Arguments of(Call call, int first) {
        List<byte[]> words = new ArrayList<>(call.count());
        for (int i = first; i < call.count(); i++) {
            words.add(call.at(i).toArray());
        }
        return new Arguments(words);
    }

    public boolean hasNext() {
        return next < words.size();
    }

    /** Returns the arguments that are left, without taking them. */
    public List<byte[]> remaining() {
        return List.copyOf(words.subList(next, words.size()));
    }

    /** Returns the next argument in upper case without taking it, or "" at the end. */
    public String peek() {
        return hasNext() ? new String(words.get(next), UTF_8).toUpperCase(Locale.ROOT) : "";
    }

    /** Takes the next argument if it is this keyword. */
    public boolean accept(String keyword) {
        boolean found = hasNext() && words.get(next).length == keyword.length() && peek().equals(keyword);
        if (found) {
            next++;
        }
        return found;
    }

    public void expect(String keyword) {
        if (!accept(keyword)) {
            throw Errors.of("Expected " + keyword + (hasNext() ? " but found " + Errors.quote(text(keyword)) : ""));
        }
    }

    public void expectEnd() {
        if (hasNext()) {
            throw unknown();
        }
    }

    /** Takes the next argument, and returns the error that names it. */
    public ErrorReply unknown() {
        return Errors.unknownArgument(text("the command"));
    }

    /** Takes an argument. Here and below, {@code option} is the name to give in an error. */
    public byte[] bytes(String option) {
        if (!hasNext()) {
            throw Errors.badArgument(option, "Expected an argument, but none provided");
        }
        return words.get(next++);
    }

    public String text(String option) {
        return Strings.text(bytes(option));
    }

    public String keyword(String option) {
        return text(option).toUpperCase(Locale.ROOT);
    }

    public long integer(String option, long min, long max) {
        return Numbers.integer(option, text(option), min, max);
    }

    /** Takes a whole number that is not negative. One that is too large for an int stands for "all". */
    public int size(String option) {
        return (int) Math.min(integer(option, 0, Long.MAX_VALUE), Integer.MAX_VALUE);
    }

    public double number(String option, double min, double max) {
        return Numbers.number(option, text(option), min, max);
    }

    /** Takes a count, and that many arguments. */
    public Arguments counted(String option) {
        int count = size(option);
        if (count > words.size() - next) {
            throw Errors.badArgument(option, "Expected " + count + " arguments");
        }
        next += count;
        return new Arguments(words.subList(next - count, next));
    }

    /** Takes all that is left. */
    public List<String> texts() {
        List<String> texts = new ArrayList<>();
        while (hasNext()) {
            texts.add(text("the command"));
        }
        return texts;
    }
}
