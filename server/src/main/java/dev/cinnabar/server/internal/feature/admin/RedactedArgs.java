package dev.cinnabar.server.internal.feature.admin;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.config.Config;
import dev.cinnabar.server.internal.base.config.Setting;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.engine.Command;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** A request as MONITOR and the logs show it: without its passwords, and if need be shortened. */
final class RedactedArgs {
    static final int MAX_WORDS = 32;
    static final int MAX_WORD_BYTES = 128;

    private static final Bytes REDACTED = Bytes.of("(redacted)");
    private static final int FIRST_MIGRATE_OPTION = 6;

    private RedactedArgs() {}

    /** Views of all the words. */
    static List<Bytes> inFull(Config config, Command command, Args args) {
        return redact(config, command, args, args.count());
    }

    /** Copies of the beginnings of the first words. */
    static List<Bytes> inBrief(Config config, Command command, Args args, int maxWords, long maxWordBytes) {
        int kept = args.count() > maxWords ? maxWords - 1 : args.count();
        List<Bytes> words = redact(config, command, args, kept);
        words.replaceAll(word -> clip(word, maxWordBytes));
        if (kept < args.count()) {
            words.add(Bytes.of("... (" + (args.count() - kept) + " more arguments)"));
        }
        return words;
    }

    static Bytes clip(Bytes word, long maxBytes) {
        if (word.length() <= maxBytes) {
            return word.copy();
        }
        Bytes note = Bytes.of("... (" + (word.length() - maxBytes) + " more bytes)");
        byte[] clipped = new byte[(int) maxBytes + note.length()];
        note.copyTo(clipped, word.slice(0, (int) maxBytes).copyTo(clipped, 0));
        return new Bytes(clipped);
    }

    private static List<Bytes> redact(Config config, Command command, Args args, int count) {
        List<Bytes> words = new ArrayList<>(count);
        for (int i = 0; i < count; i++) {
            words.add(isSecret(config, command, args, i) ? REDACTED : args.at(i));
        }
        return words;
    }

    private static boolean isSecret(Config config, Command command, Args args, int index) {
        return switch (command.id()) {
            case AUTH -> index >= 1;
            case ACL_SETUSER, ACL_GETUSER, ACL_DELUSER -> index >= 2;
            case HELLO -> follows(args, index, "auth", 2, 1);
            case MIGRATE ->
                follows(args, index, "auth", 1, FIRST_MIGRATE_OPTION)
                        || follows(args, index, "auth2", 2, FIRST_MIGRATE_OPTION);
            case CONFIG_SET -> {
                Setting<?> setting = index >= 3 ? config.find(args.text(index - 1)) : null;
                yield setting != null && setting.has(Setting.Trait.SECRET);
            }
            default -> false;
        };
    }

    /** Whether {@code option} stands at most {@code reach} words before {@code index}, and not before {@code first}. */
    private static boolean follows(Args args, int index, String option, int reach, int first) {
        return IntStream.range(Math.max(first, index - reach), index).anyMatch(at -> args.is(at, option));
    }
}
