package dev.cinnabar.lua;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;

/** Runs programs through {@code driver.lua} in a state that is set up as a server's would be. */
final class Scripts {
    static final String DRIVER = resource("driver.lua");

    final LuaState lua = new LuaState();
    private final LuaFunction driver = lua.compile(LuaString.of(DRIVER).bytes(), "@user_script");

    record Case(String program, String outcome) {}

    Scripts() {
        lua.globals().freeze();
    }

    /** One that translates all code to JVM classes at once, as it otherwise does only with code that has run long. */
    static Scripts translating() {
        Scripts scripts = new Scripts();
        scripts.lua.state.warmingRuns = 0;
        return scripts;
    }

    String run(String... programAndArguments) {
        lua.globals()
                .putField(
                        "ARGV",
                        LuaTable.wrap(Arrays.stream(programAndArguments)
                                .map(LuaString::of)
                                .toArray()));
        return lua.call(driver).toString();
    }

    static List<Case> cases() {
        return Arrays.stream(resource("cases.txt").split("\n\n"))
                .skip(1)
                .map(text -> text.split("\n--> ", 2))
                .map(parts -> new Case(parts[0], parts[1].strip()))
                .toList();
    }

    static <T> T onLargeStack(Callable<T> work) throws Exception {
        FutureTask<T> task = new FutureTask<>(work);
        new Thread(null, task, "lua-host", LuaState.THREAD_STACK_BYTES).start();
        return task.get();
    }

    static String resource(String name) {
        try (InputStream input = Scripts.class.getResourceAsStream(name)) {
            return LuaString.wrap(input.readAllBytes()).toString();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
