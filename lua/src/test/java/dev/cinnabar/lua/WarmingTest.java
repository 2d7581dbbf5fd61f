package dev.cinnabar.lua;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.lua.internal.jit.Warming;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** When code becomes a JVM class. That it then does the same, the other tests show by running both forms. */
class WarmingTest {
    private final LuaState lua = new LuaState();

    private LuaFunction compile(String source) {
        return lua.compile(LuaString.of(source).bytes(), "=t");
    }

    @Test
    void onlyALongLoopIsTranslatedAndItGoesOnWhereItWas() {
        LuaFunction sum = compile("local s=0 for i=1,... do s=s+i end return s");
        assertThat(lua.call(sum, 1000.0)).isEqualTo(500_500.0);
        assertThat(lua.state.translations).isEmpty();
        assertThat(lua.call(sum, 200_000.0)).isEqualTo(20_000_100_000.0);
        assertThat(lua.state.translations).hasSize(1);
        assertThat(lua.call(sum, 3.0)).isEqualTo(6.0);
    }

    @Test
    void classesAreBounded() {
        lua.state.warmingRuns = 0;
        int count = Warming.MAX_CLASSES + 10;
        LuaFunction loops = compile("local s=0 " + "for i=1,1 do s=s+1 end ".repeat(count) + "return s");
        assertThat(lua.call(loops)).isEqualTo((double) count);
        assertThat(lua.state.translations).hasSize(Warming.MAX_CLASSES);
        assertThat(lua.call(loops)).isEqualTo((double) count);
    }

    static Stream<String> largeBodies() {
        String names = IntStream.range(0, 150).mapToObj(i -> "v" + i).collect(Collectors.joining(","));
        return Stream.of(
                "x=x+id(1) ".repeat(300),
                "if x==1 then x=0 " + "elseif id(x)==1 then x=0 ".repeat(300) + "else x=300 end",
                "x=id(1)" + "+id(1)".repeat(299),
                "x=" + "id(1+".repeat(60) + "240" + ")".repeat(60),
                "x=select('#'" + ",1".repeat(299) + ",id(1))",
                "local " + names + "=id(1) " + names + "=id(2) x=v0*150");
    }

    @ParameterizedTest(name = "{index}")
    @MethodSource("largeBodies")
    void largeOrDeepCodeKeepsItsMeaning(String body) throws Exception {
        String define = "local function f(id) local x=0 " + body + " return x end ";
        assertThat(Scripts.onLargeStack(() -> Scripts.translating()
                        .run(define + "local co=coroutine.create(f) local ok,v=coroutine.resume(co,coroutine.yield) "
                                + "while coroutine.status(co)~='dead' do ok,v=coroutine.resume(co,v) end "
                                + "return v,f(tonumber)")))
                .isEqualTo("ok 300 300");
    }
}
