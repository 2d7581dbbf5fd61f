package dev.cinnabar.server.internal.feature.script;

import dev.cinnabar.lua.LuaError;
import dev.cinnabar.lua.LuaFrame;
import dev.cinnabar.lua.LuaFunction;
import dev.cinnabar.lua.LuaString;
import dev.cinnabar.lua.LuaTable;
import dev.cinnabar.lua.LuaValues;
import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.error.Errors;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Makes a library from its source, by running it and collecting what it registers. */
final class LibraryCompiler {
    private static final long TIME_LIMIT_NANOS = TimeUnit.MILLISECONDS.toNanos(500);
    private static final Pattern NAME = Pattern.compile("\\w+");
    private static final String NAME_RULE =
            " names can only contain letters, numbers, or underscores(_) and must be at least one character long";

    private final Sandbox sandbox;
    private final LuaTable loadingApi;
    private @Nullable List<Library.Member> registered;

    LibraryCompiler(Sandbox sandbox) {
        this.sandbox = sandbox;
        loadingApi = sandbox.loadingApi(LuaFunction.of(this::register));
    }

    Library compile(Bytes source, boolean timed) {
        if (!Shebang.opens(source)) {
            throw Errors.unsupported("Missing library metadata");
        }
        Shebang shebang = Shebang.parse(source, "Invalid library metadata", "Invalid library metadata");
        String name = libraryName(shebang);
        if (!shebang.isLua()) {
            throw Errors.unsupported("Engine '" + shebang.engine() + "' not found");
        }
        List<Library.Member> members =
                run(sandbox.compile(shebang.code(source), "@user_function", "Error compiling function: "), timed);
        if (members.isEmpty()) {
            throw Errors.of("No functions registered");
        }
        Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        for (Library.Member member : members) {
            if (!NAME.matcher(member.routine().name()).matches()) {
                throw Errors.of(sandbox.dialect().pick("Library", "Function") + NAME_RULE);
            }
            if (!names.add(member.routine().name())) {
                throw Errors.of("Function already exists in the library");
            }
        }
        return new Library(name, source, members);
    }

    private static String libraryName(Shebang shebang) {
        String name = null;
        for (String option : shebang.options()) {
            if (!option.toLowerCase(Locale.ROOT).startsWith("name=")) {
                throw Errors.unsupported("Invalid metadata value given: " + option);
            }
            if (name != null) {
                throw Errors.of("Invalid metadata value, name argument was given multiple times");
            }
            name = option.substring("name=".length());
        }
        if (name == null) {
            throw Errors.of("Library name was not given");
        }
        if (!NAME.matcher(name).matches()) {
            throw Errors.of("Library" + NAME_RULE);
        }
        return name;
    }

    private List<Library.Member> run(LuaFunction body, boolean timed) {
        List<Library.Member> members = new ArrayList<>();
        registered = members;
        long start = System.nanoTime();
        try {
            sandbox.load(body, loadingApi, frame -> {
                if (timed && System.nanoTime() - start > TIME_LIMIT_NANOS) {
                    throw frame.abort(ReplyTables.error("ERR FUNCTION LOAD timeout"));
                }
            });
        } catch (LuaError e) {
            throw Errors.unsupported("Error registering functions: " + ReplyTables.text(ReplyTables.errorText(e)));
        } finally {
            registered = null;
        }
        return members;
    }

    private Object register(LuaFrame frame, @Nullable Object[] args) {
        if (registered == null) {
            throw ReplyTables.failure(frame, registerName() + " can only be called on FUNCTION LOAD command");
        }
        frame.allocate(ReplyTables.TABLE_BYTES);
        registered.add(
                switch (args.length) {
                    case 1 -> fromTable(frame, args[0]);
                    case 2 -> fromPair(frame, args[0], args[1]);
                    default -> throw ReplyTables.failure(frame, "wrong number of arguments to " + registerName());
                });
        return LuaValues.noValues();
    }

    private Library.Member fromPair(LuaFrame frame, @Nullable Object name, @Nullable Object callback) {
        LuaString text = string(frame, name, "first argument to");
        if (!(callback instanceof LuaFunction code)) {
            throw ReplyTables.failure(frame, "second argument to " + registerName() + " must be a function");
        }
        return member(text, code, EnumSet.noneOf(ScriptFlag.class), null);
    }

    private Library.Member fromTable(LuaFrame frame, @Nullable Object argument) {
        if (!(argument instanceof LuaTable table)) {
            throw ReplyTables.failure(
                    frame,
                    "calling " + registerName() + " with a single argument is only applicable to Lua table"
                            + " (representing named arguments).");
        }
        LuaString name = null;
        Bytes description = null;
        LuaFunction code = null;
        Set<ScriptFlag> flags = EnumSet.noneOf(ScriptFlag.class);
        for (int at = table.nextPosition(0); at > 0; at = table.nextPosition(at)) {
            LuaString key = LuaValues.toLuaString(table.keyAtPosition(at));
            if (key == null) {
                throw ReplyTables.failure(frame, "named argument key given to " + registerName() + " is not a string");
            }
            Object value = table.valueAtPosition(at);
            switch (key.toString().toLowerCase(Locale.ROOT)) {
                case "function_name" -> name = string(frame, value, "function_name argument given to");
                case "description" ->
                    description = new Bytes(string(frame, value, "description argument given to")
                            .bytes());
                case "flags" -> flags = flags(frame, value);
                case "callback" -> {
                    if (!(value instanceof LuaFunction function)) {
                        throw ReplyTables.failure(
                                frame, "callback argument given to " + registerName() + " must be a function");
                    }
                    code = function;
                }
                default -> throw ReplyTables.failure(frame, "unknown argument given to " + registerName());
            }
        }
        if (name == null || code == null) {
            throw ReplyTables.failure(
                    frame,
                    registerName() + " must get a " + (name == null ? "function name" : "callback") + " argument");
        }
        return member(name, code, flags, description);
    }

    private Library.Member member(
            LuaString name, LuaFunction code, Set<ScriptFlag> flags, @Nullable Bytes description) {
        return new Library.Member(
                new Routine(name.toString(), Routine.Kind.FUNCTION, sandbox, code, flags), description);
    }

    private LuaString string(LuaFrame frame, @Nullable Object value, String role) {
        LuaString text = LuaValues.toLuaString(value);
        if (text == null) {
            throw ReplyTables.failure(frame, role + " " + registerName() + " must be a string");
        }
        return text;
    }

    private Set<ScriptFlag> flags(LuaFrame frame, Object value) {
        if (!(value instanceof LuaTable names)) {
            throw ReplyTables.failure(
                    frame, "flags argument to " + registerName() + " must be a table representing function flags");
        }
        Set<ScriptFlag> flags = EnumSet.noneOf(ScriptFlag.class);
        for (int i = 1; names.get(i) != null; i++) {
            ScriptFlag flag = names.get(i) instanceof LuaString name
                    ? ScriptFlag.named(name.toString().toLowerCase(Locale.ROOT))
                    : null;
            if (flag == null) {
                throw ReplyTables.failure(frame, "unknown flag given");
            }
            flags.add(flag);
        }
        return flags;
    }

    private String registerName() {
        return sandbox.dialect().luaTable() + ".register_function";
    }
}
