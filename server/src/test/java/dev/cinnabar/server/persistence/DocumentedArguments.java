package dev.cinnabar.server.persistence;

import dev.cinnabar.testing.RespClient.Reply;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** Draws a request's shape from COMMAND DOCS, so that an extension's commands are fuzzed past their parsers without more ado. */
final class DocumentedArguments {
    /** Words that suit a string argument of this name, separated by slashes as in {@link RandomRequests}. */
    private static final Map<String, String> BY_NAME = Map.of(
            "path", "$/./$.a/.a/$.b/$.b[0]/b[-1]/$..a/$.*/$.c/$.d/$.d.e/$.b[?(@>1)]/$.b[1:]",
            "value", "N/\"a\"/null/true/[]/[1,[2]]/{}/{\"a\":1,\"b\":[2]}/{\"a\":null}",
            "index", "index/index/other",
            "query", "*/a/a|b/-a/@b:[0,5]/@a:a*");

    private DocumentedArguments() {}

    /** The documented arguments of each command and subcommand that belongs to an extension. */
    static Map<String, List<Reply>> ofExtensions(Reply docs) {
        Map<String, List<Reply>> found = new HashMap<>();
        fields(docs).forEach((name, doc) -> {
            Map<String, Reply> fields = fields(doc);
            if (fields.containsKey("subcommands")) {
                found.putAll(ofExtensions(fields.get("subcommands")));
            }
            if (fields.containsKey("module") && fields.containsKey("arguments")) {
                found.put(name, fields.get("arguments").items());
            }
        });
        return found;
    }

    /** Returns tokens in the notation of {@link RandomRequests}. */
    static List<String> draw(List<Reply> arguments, Random random) {
        List<String> tokens = new ArrayList<>();
        for (Reply argument : arguments) {
            Map<String, Reply> fields = fields(argument);
            List<String> flags =
                    fields.containsKey("flags") ? fields.get("flags").texts() : List.of();
            if (flags.contains("optional") && random.nextInt(3) > 0) {
                continue;
            }
            for (int i = 0, times = flags.contains("multiple") ? 1 + random.nextInt(3) : 1; i < times; i++) {
                if (fields.containsKey("token") && (i == 0 || flags.contains("multiple_token"))) {
                    tokens.add(fields.get("token").text());
                }
                tokens.addAll(value(fields, random));
            }
        }
        return tokens;
    }

    private static List<String> value(Map<String, Reply> fields, Random random) {
        String name = fields.get("name").text();
        List<Reply> parts =
                fields.containsKey("arguments") ? fields.get("arguments").items() : List.of();
        return switch (fields.get("type").text()) {
            case "pure-token" -> List.of();
            case "block" -> draw(parts, random);
            case "oneof" -> draw(List.of(parts.get(random.nextInt(parts.size()))), random);
            case "key" -> List.of("K");
            case "double" -> List.of("N/0.01/0.5/0.9");
            case "integer", "unix-time" -> List.of(name.equals("numkeys") ? "1/2" : "N");
            default -> List.of(BY_NAME.getOrDefault(name, "W"));
        };
    }

    private static Map<String, Reply> fields(Reply map) {
        Map<String, Reply> fields = new HashMap<>();
        for (int i = 0; i < map.items().size(); i += 2) {
            fields.put(map.items().get(i).text(), map.items().get(i + 1));
        }
        return fields;
    }
}
