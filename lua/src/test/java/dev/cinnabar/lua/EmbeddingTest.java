package dev.cinnabar.lua;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class EmbeddingTest {
    private final LuaState lua = new LuaState();

    private LuaFunction compile(String source) {
        return lua.compile(LuaString.of(source).bytes(), "@user_script");
    }

    private Object run(String source) {
        return lua.call(compile(source));
    }

    private LuaError failure(String source) {
        return catchThrowableOfType(LuaError.class, () -> run(source));
    }

    @Test
    void hostReplacesArgumentsInFrozenGlobals() {
        lua.globals().freeze();
        LuaFunction script = compile("return ARGV[1] .. '!'");
        for (int i = 0; i < 100; i++) {
            lua.globals().putField("other" + i, true);
            lua.globals().putField("ARGV", LuaTable.wrap(new Object[] {LuaString.of("v" + i)}));
            assertThat(lua.call(script)).isEqualTo(LuaString.of("v" + i + "!"));
        }
        assertThat(failure("x = 1")).hasMessage("user_script:1: Attempt to modify a readonly table");
    }

    @Test
    void missingGlobalRaisesTheHostsError() {
        LuaTable metatable = new LuaTable();
        metatable.putField("__index", LuaFunction.of((caller, args) -> {
            throw caller.error("no global '" + args[1] + "'");
        }));
        lua.globals().setMetatable(metatable);
        lua.globals().freeze();
        assertThat(failure("\nreturn io")).hasMessage("user_script:2: no global 'io'");
        assertThat(failure("getmetatable(_G).__index = nil")).hasMessageContaining("readonly");
    }

    @Test
    void errorKeepsItsValueAndPlace() {
        LuaError error = failure("local function f()\n error({err = 'mine'})\nend\nf()");
        assertThat(((LuaTable) error.value()).get(LuaString.of("err"))).isEqualTo(LuaString.of("mine"));
        assertThat(error.line()).isEqualTo(2);
        assertThat(error.chunkName()).isEqualTo("@user_script");
    }

    @Test
    void hostFunctionSeesItsCallerAndCallsBack() {
        lua.globals().putField("host", LuaFunction.of((caller, args) ->
                new Object[] {(double) caller.line(), caller.call(args[0], 2.0)}));
        assertThat(run("\n\nlocal line, twice = host(function(n) return 2 * n end) return line .. twice"))
                .isEqualTo(LuaString.of("34"));
    }

    @Test
    void pcallFilterReplacesErrors() {
        lua.setPcallErrorFilter(error -> LuaString.of("filtered"));
        assertThat(run("return select(2, pcall(error, {}))")).isEqualTo(LuaString.of("filtered"));
    }

    @Test
    void chunkKeepsItsEnvironment() {
        LuaTable environment = new LuaTable();
        environment.putField("loadstring", lua.globals().get(LuaString.of("loadstring")));
        assertThat(lua.call(lua.compile(
                        LuaString.of("x = 5 return loadstring('return x')()").bytes(), "=library", environment)))
                .isEqualTo(5.0);
        assertThat(run("return x")).isNull();
    }

    @Test
    void environmentFunctionsAndProxiesWork() {
        assertThat(
                        run(
                                "local function f() return x end setfenv(f, {x = 3}) local p = newproxy(true) getmetatable(p).__len = f return getfenv() == _G and #p + getfenv(f).x"))
                .isEqualTo(6.0);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "while true do end",
                "repeat until false",
                "for i = 1, math.huge do end",
                "for _ in os.clock do end",
                "local function f() return f() end f()",
                "local function f(n) if n > 0 then f(n - 1) f(n - 1) end end f(99)",
                "while true do pcall(function() while true do end end) end",
                "xpcall(error, function() while true do end end)",
                "while true do coroutine.resume(coroutine.create(function() while true do end end)) end",
                "local co = coroutine.wrap(function() while true do coroutine.yield() end end) while true do co() end",
                "load(function() while true do end end)",
                "pcall(string.find, ('a'):rep(99), ('a*'):rep(20) .. 'b')",
                "cjson.decode('{' .. ('\"k\":1,'):rep(5000) .. '\"k\":1}')",
                "cmsgpack.unpack('\\222\\19\\136' .. ('\\1'):rep(10000))",
                "table.insert({}, -2e9, 1)"
            })
    void hookStopsAnyBusyScript(String source) {
        lua.setInterruptHook(caller -> {
            throw caller.abort(LuaString.of("killed"));
        });
        LuaError error = failure(source);
        assertThat(error).hasMessage("killed");
        assertThat(error.isAbort()).isTrue();
        assertThat(run("return 1")).isEqualTo(1.0);
    }

    @Test
    void hostExceptionPassesThroughCoroutinesAndEndsThem() {
        lua.globals().putField("broken", LuaFunction.of((caller, args) -> {
            throw new IllegalStateException();
        }));
        assertThatThrownBy(() -> run("co = coroutine.create(function() broken() end) pcall(coroutine.resume, co)"))
                .isInstanceOf(IllegalStateException.class);
        assertThat(run("return coroutine.status(co)")).isEqualTo(LuaString.of("dead"));
    }

    @Test
    void coroutineGoesOnInALaterRun() {
        run("count = coroutine.wrap(function() for i = 1, 9 do coroutine.yield(i) end end) count()");
        assertThat(run("return count()")).isEqualTo(2.0);
    }
}
