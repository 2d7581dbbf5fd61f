package dev.cinnabar.server.internal.feature.script;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Words;
import dev.cinnabar.server.internal.base.error.Errors;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/** The first line of a source, such as {@code #!lua flags=no-writes}. {@code end} is the place of its line break. */
record Shebang(String engine, List<String> options, int end) {
    static boolean opens(Bytes source) {
        return source.length() >= 2 && source.at(0) == '#' && source.at(1) == '!';
    }

    static Shebang parse(Bytes source, String unfinishedError, String malformedError) {
        int end = 0;
        while (end < source.length() && source.at(end) != '\n') {
            end++;
        }
        if (end == source.length()) {
            throw Errors.of(unfinishedError);
        }
        List<Bytes> words = Words.split(source.slice(0, end));
        if (words == null) {
            throw Errors.of(malformedError);
        }
        List<String> options = words.stream().skip(1).map(Bytes::toString).toList();
        return new Shebang(words.get(0).toString().substring(2), options, end);
    }

    boolean isLua() {
        return engine.equalsIgnoreCase("lua");
    }

    /** The rest of the source. It keeps the line break, so that lines keep their numbers. */
    byte[] code(Bytes source) {
        return source.slice(end, source.length()).toArray();
    }

    Set<ScriptFlag> scriptFlags() {
        Set<ScriptFlag> flags = EnumSet.noneOf(ScriptFlag.class);
        for (String option : options) {
            if (!option.startsWith("flags=")) {
                throw Errors.unsupported("Unknown lua shebang option: " + option);
            }
            String names = option.substring("flags=".length());
            for (String name : names.isEmpty() ? new String[0] : names.split(",", -1)) {
                ScriptFlag flag = ScriptFlag.named(name);
                if (flag == null) {
                    throw Errors.unsupported("Unexpected flag in script shebang: " + name);
                }
                flags.add(flag);
            }
        }
        return flags;
    }
}
