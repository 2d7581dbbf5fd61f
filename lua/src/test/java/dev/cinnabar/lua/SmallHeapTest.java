package dev.cinnabar.lua;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

/** Runs greedy scripts with the default limit in a JVM that dies at the first OutOfMemoryError, caught or not. */
class SmallHeapTest {
    private static final List<String> GREEDY = List.of(
            "local t={} for i=1,1e9 do t[i]=i end",
            "local t={} for i=1,1e9 do t[i]={i..''} end",
            "local s='x' while true do s=s..s end",
            "local function f(n) return ('x'):rep(1e5)..f(n+1) end f(1)",
            "local function f(n) return {('x'):rep(6e5),f(n+1)} end f(1)",
            "local t={} for i=1,1e9 do t[i]=assert(loadstring('return '..('1+'):rep(500)..i)) end",
            "cmsgpack.unpack('\\221\\0\\255\\0\\0'..('\\144'):rep(4e6))");

    public static void main(String[] args) {
        Scripts scripts = new Scripts();
        GREEDY.forEach(program -> System.out.println(scripts.run(program)));
    }

    @Test
    void greedyScriptsNeverExhaustTheHeap() throws Exception {
        Process child = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Xmx96m",
                        "-Xss64m",
                        "-XX:+ExitOnOutOfMemoryError",
                        "-cp",
                        System.getProperty("java.class.path"),
                        SmallHeapTest.class.getName())
                .redirectErrorStream(true)
                .start();
        child.onExit()
                .orTimeout(2, TimeUnit.MINUTES)
                .whenComplete((done, late) -> child.toHandle().destroyForcibly())
                .join();
        String output = new String(child.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        assertThat(child.waitFor()).as(output).isZero();
        assertThat(output.lines().filter(line -> line.contains("not enough memory")))
                .as(output)
                .hasSameSizeAs(GREEDY);
    }
}
