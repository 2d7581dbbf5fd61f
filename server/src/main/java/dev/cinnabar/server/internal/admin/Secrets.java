package dev.cinnabar.server.internal.admin;

import dev.cinnabar.server.internal.bytes.Bytes;
import dev.cinnabar.server.internal.config.Config;
import dev.cinnabar.server.internal.config.Setting;
import dev.cinnabar.server.internal.engine.Command;
import dev.cinnabar.server.internal.resp.Args;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Keeps passwords out of MONITOR and the command logs. */
final class Secrets {
    private static final Bytes REDACTED = Bytes.of("(redacted)");
    private static final int FIRST_MIGRATE_OPTION = 6;

    private Secrets() {}

    /** The first {@code count} words of a request, with the secret ones replaced. The rest are still views. */
    static List<Bytes> redact(Config config, Command command, Args args, int count) {
        List<Bytes> words = new ArrayList<>(count);
        for (int i = 0; i < count; i++) {
            words.add(isSecret(config, command, args, i) ? REDACTED : args.at(i));
        }
        return words;
    }

    private static boolean isSecret(Config config, Command command, Args args, int index) {
        return switch (command.name()) {
            case "auth" -> index >= 1;
            case "acl|setuser", "acl|getuser", "acl|deluser" -> index >= 2;
            case "hello" -> follows(args, index, "auth", 2, 1);
            case "migrate" ->
                follows(args, index, "auth", 1, FIRST_MIGRATE_OPTION)
                        || follows(args, index, "auth2", 2, FIRST_MIGRATE_OPTION);
            case "config|set" -> {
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
