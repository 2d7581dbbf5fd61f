package dev.cinnabar.lua;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LimitsTest {
    private static String run(String program) throws Exception {
        return Scripts.onLargeStack(() -> {
            Scripts scripts = new Scripts();
            scripts.lua.setMemoryLimit(8 << 20);
            String outcome = scripts.run(program);
            assertThat(scripts.run("return ('x'):rep(2)")).isEqualTo("ok \"xx\"");
            return outcome;
        });
    }

    // The position in "t:1: stack overflow" shows that the limit struck, and not the JVM's StackOverflowError.
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            local function f() f() end f() | t:1: stack overflow
            local function f() for i=1,2 do for _ in pairs{1} do return {type(f()..'')} end end end f() | t:1: stack overflow
            local t=setmetatable({},{__index=function(t,k) return t[k] end}) return t.x | t:1: stack overflow
            local t=setmetatable({},{__add=function(t) return t+1 end}) return t+1 | t:1: stack overflow
            local function f() return 1+f() end coroutine.wrap(f)() | t:1: t:1: stack overflow
            loadstring('local function f() return f()'..('+1'):rep(4000)..' end f()','=t')() | t:1: stack overflow
            local function f() string.gsub('a','a',f) end f() | stack overflow
            local function f() coroutine.wrap(f)() end f() | stack overflow
            local function f(n) if n>0 then return 1+f(n-1) end return coroutine.wrap(f)(5e3) end f(0) | t:1: stack overflow
            local function f(n) if n==0 then coroutine.yield() return f(1.5e4) end return 1+f(n-1) end local co=coroutine.wrap(f) co(0) local function g(n) return n==0 and co() or 1+g(n-1) end g(1.5e4) | t:1: stack overflow
            local function f(n) return n==0 and coroutine.yield() or 1+f(n-1) end local t={} for i=1,1e9 do t[i]=coroutine.wrap(f) t[i](99) end | not enough memory
            local function f() local s=('x'):rep(1e6) coroutine.wrap(f)() end f() | not enough memory
            return loadstring('return '..('('):rep(1e5)) | too many syntax levels
            return loadstring('return a'..('.b'):rep(1e4)) | too complex
            local j=cjson.new() j.decode_max_depth(1e9) j.decode(('['):rep(1e6)) | too many nested
            local j=cjson.new() j.encode_max_depth(1e9) local t={} t[1]=t j.encode(t) | excessive nesting
            cmsgpack.unpack(('\\145'):rep(1e6)) | nested too deeply
            string.find(('a'):rep(1e5),('a?'):rep(1e5)) | pattern too complex
            string.find(('a'):rep(1e5),'a*c') | pattern too complex
            return ('x'):rep(2e9) | not enough memory
            local s='x' while true do s=s..s end | not enough memory
            local t={} for i=1,1e9 do t[i]=i end | not enough memory
            local t={} for i=1,1e9 do t['k'..i]=true end | not enough memory
            local t while true do t={t} end | not enough memory
            local f while true do local g=f f=function() return g end end | not enough memory
            local s=('x'):rep(1e4) s:gsub('.',s) | not enough memory
            local t={} for i=1,99 do t[i]=t end cmsgpack.pack(t) | not enough memory
            cjson.decode('['..('{},'):rep(1e6)..'1]') | not enough memory
            """)
    void excessIsALuaError(String program, String message) throws Exception {
        assertThat(run(program)).contains(message);
    }

    @Test
    void garbageDoesNotCount() throws Exception {
        assertThat(
                        run(
                                "local s=('x'):rep(1e4) local shared={} for i=1,2e4 do shared[i]=s local t={s..i} end return #shared"))
                .isEqualTo("ok 20000");
    }

    @Test
    void whatAnEarlierCallHeldDoesNotCount() throws Exception {
        assertThat(run("local function f() local a,b,c=1,2,3 local s=('x'):rep(5e6) return #s end "
                        + "local function g() return #('x'):rep(5e6) end return f()+f()+g()"))
                .isEqualTo("ok 15000000");
    }

    @Test
    void scriptGoesOnAfterCatchingExhaustion() throws Exception {
        assertThat(
                        run(
                                "local ok=pcall(function() local t={} while true do t[#t+1]={} end end) return ok,#('x'):rep(4e6)"))
                .isEqualTo("ok false 4000000");
    }

    @Test
    void smallHostStackStillGivesALuaError() {
        assertThat(new Scripts().run("local function f() return 1+f() end f()")).contains("stack overflow");
    }

    @Test
    void parsersSurviveArbitraryBytes() {
        Scripts scripts = new Scripts();
        Generator random = new Generator(7);
        for (int round = 0; round < 3000; round++) {
            String input = round % 3 == 0
                    ? random.bytes(30)
                    : random.mutate(round % 3 == 1 ? random.json(2) : random.program());
            assertThat(scripts.run(
                            "local s=... loadstring(s) pcall(cjson.decode,s) pcall(cmsgpack.unpack,s) pcall(string.gsub,s,s,s) pcall(string.format,s,1,2) pcall(struct.unpack,s,s) tonumber(s)",
                            input))
                    .isEqualTo("ok");
        }
    }
}
