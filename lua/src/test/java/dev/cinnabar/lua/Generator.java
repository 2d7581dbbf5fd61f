package dev.cinnabar.lua;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;

/** Seeded random inputs: programs, patterns, formats, numbers and data. */
final class Generator {
    /** A collection in Valkey forgets removed keys, which would make the order of a table depend on its timing. */
    static final String NO_COLLECTION = "collectgarbage('stop') ";

    private static final String SHARED = NO_COLLECTION + """
            local t,r={4,5,x=6},{}
            local function f(x,y) return y,x end
            local o=setmetatable({n=function(_,x) return 3,x end},{__index={m=f}})
            local function upTo(n,i) if i<n then return i+1,i*2 end end
            """;

    private final Random random;

    Generator(long seed) {
        random = new Random(seed);
    }

    int below(int bound) {
        return random.nextInt(bound);
    }

    String pick(String... choices) {
        return choices[below(choices.length)];
    }

    /** One of the words that single spaces separate. */
    String word(String words) {
        return pick(words.split(" ", -1));
    }

    String several(int most, String separator, Supplier<String> part) {
        List<String> parts = new ArrayList<>();
        for (int left = below(most + 1); left > 0; left--) {
            parts.add(part.get());
        }
        return String.join(separator, parts);
    }

    String number() {
        return switch (below(7)) {
            case 0 -> "" + (below(600) - 300);
            case 1 -> "" + (random.nextLong() >> below(64));
            case 2 -> text((below(200_000) - 100_000) / StrictMath.pow(10, below(9)));
            case 3 -> text(random.nextGaussian() * StrictMath.pow(10, below(40) - 20));
            case 4 -> "" + below(4000) / 16.0;
            case 5 -> text(StrictMath.pow(10, below(24) - 6) * (1 + (below(21) - 10) * 1e-15));
            default ->
                word(
                        "0 0.5 1e308 5e-324 255 256 65535 65536 -129 -32769 4294967296 -2147483649 9007199254740993 99999999999999.5");
        };
    }

    /** Double.toString gives other digits from Java 19 on, and the recorded inputs must be the same everywhere. */
    private static String text(double number) {
        return new BigDecimal(number).round(new MathContext(17)).toString();
    }

    String bytes(int most) {
        return several(most, "", () -> "" + (char) below(256));
    }

    String mutate(String text) {
        StringBuilder result = new StringBuilder(text);
        for (int edits = below(3); edits > 0 && !result.isEmpty(); edits--) {
            int at = below(result.length());
            switch (below(4)) {
                case 0 -> result.deleteCharAt(at);
                case 1 -> result.setLength(at);
                case 2 -> result.insert(at, text.charAt(below(text.length())));
                default -> result.setCharAt(at, (char) (1 + below(255)));
            }
        }
        return result.toString();
    }

    String pattern() {
        return several(
                5,
                "",
                () -> word(
                                "a b c . %a %d %s %W %p %. [ab] [^a] [a-c] [%d-] []] ( ) (a) (.-) (%w+) () %1 %b() %f[%w] ^ $ % [")
                        + word("     * + - ?"));
    }

    String subject() {
        return several(12, "", () -> pick("a", "a", "b", "c", "1", " ", "(", ")", ".", "]", "-", "\0", "\u00e9"));
    }

    String format() {
        return "%" + several(2, "", () -> pick("-", "+", " ", "#", "0")) + word("  1 8 20")
                + word("  . .0 .1 .3 .14 .17 .30") + word("d i u o x X e E f f g g G s q c y");
    }

    String key() {
        return below(3) == 0
                ? "" + below(12)
                : below(8) == 0
                        ? "" + (below(4000) - 1000) / 4.0
                        : "'" + word("a b id name key: x") + word("  1 2 3 4 5 long_suffix") + "'";
    }

    /** Lua source for a value that JSON and MessagePack can mostly hold. */
    String data(int depth) {
        return switch (below(depth == 0 ? 3 : 6)) {
            case 0 -> number();
            case 1 -> "'" + several(40, "", () -> "\\" + below(256)) + "'";
            case 2 -> word("true false nil cjson.null ('x'):rep(300)");
            case 3 -> "{" + several(depth == 1 ? 20 : 4, ",", () -> data(depth - 1)) + "}";
            default ->
                "{"
                        + several(
                                depth == 1 ? 20 : 4,
                                ",",
                                () -> (below(6) == 0 ? "" : "[" + key() + "]=") + data(depth - 1))
                        + "}";
        };
    }

    String json(int depth) {
        return switch (below(depth == 0 ? 3 : 5)) {
            case 0 -> number();
            case 1 ->
                "\"" + several(5, "", () -> word("a bc \\n \\/ \\\" \\u0041 \\u20ac \\u0000 \\ud83d\\ude00 \u00e9"))
                        + "\"";
            case 2 -> word("true false null -0 1E+2 +1 0x1f Infinity");
            case 3 -> "[" + several(5, ", ", () -> json(depth - 1)) + "]";
            default -> "{" + several(6, ",\n", () -> "\"k" + below(30) + "\":" + json(depth - 1)) + "}";
        };
    }

    /** A program that always ends: its loops are bounded, and its functions do not recurse. */
    String program() {
        return SHARED + "local function id(...) return ... end\n" + body();
    }

    /** The same in a coroutine, where {@code id} yields. The resumer notes each yield, and changes what operands read. */
    String yieldingProgram() {
        return SHARED + "local id="
                + pick(
                        "coroutine.yield",
                        "function(...) return coroutine.yield(...) end",
                        "function(...) local all={coroutine.yield(...)} return unpack(all,1,select('#',...)) end",
                        "setmetatable({},{__call=function(_,...) return coroutine.yield(...) end})")
                + "\nlocal co=coroutine.create(function() " + body() + " end)\n"
                + "local log={} local function step(ok,...) if coroutine.status(co)=='dead' then return log,ok,... end\n"
                + "log[#log+1]={...} t.x=#log o.m=#log%2==0 and f or o.n return step(coroutine.resume(co,...)) end\n"
                + "return step(coroutine.resume(co))";
    }

    private String body() {
        return "local a,b,c,s=1,2.5,7,'3'\n" + block(3) + "\nreturn a,b,c,s,t,r";
    }

    private String block(int depth) {
        return several(4, "\n", () -> statement(depth) + ";");
    }

    private String statement(int depth) {
        return switch (below(depth == 0 ? 6 : 21)) {
            case 0 -> word("a b c") + "=" + arithmetic(2);
            case 1 -> "r[#r+1]=" + expression(2);
            case 2 -> "t[" + key() + "]=" + pick("nil", arithmetic(1));
            case 3 -> "local " + word("a b a,c") + "=" + arithmetic(1) + "," + arithmetic(1);
            case 4 -> "a,t.x,b=f(" + arithmetic(1) + "," + arithmetic(1) + "),id(c,a)";
            case 5 ->
                pick(
                        "table.insert(t,a)",
                        "table.insert(t,1,b)",
                        "table.remove(t)",
                        "table.remove(t,1)",
                        "s=(s..#r):sub(-5)");
            case 6 ->
                "if " + expression(2) + " then " + block(depth - 1) + " elseif a<b then " + block(depth - 1) + " else "
                        + block(depth - 1) + " end";
            case 7 -> "for " + word("a i") + "=" + word("1,3 3,1,-1 0,1,0.5 2,1") + " do " + block(depth - 1) + " end";
            case 8 ->
                "for _,c in " + word("pairs ipairs") + "{a,b,k=c} do " + block(depth - 1)
                        + " if a>b then break end end";
            case 9 -> "do local n=0 repeat n=n+1 " + block(depth - 1) + " until n>1 end";
            case 10 -> "do local n=0 while n<2 do n=n+1 " + block(depth - 1) + " end end";
            case 11 -> "do local function g(b,...) " + block(depth - 1) + " return b,... end r[#r+1]={g(a,c)} g(2) end";
            case 12 -> "do local n=0 while id(n)<2 and id(true) do n=n+1 " + block(depth - 1) + " end end";
            case 13 -> "do local n=0 repeat n=n+1 local m=n " + block(depth - 1) + " until id(m)>1 end";
            case 14 ->
                "for i" + pick("=id(1),t.x%3+id(0)", ",c in id(upTo,2,0)", " in upTo,t.x%3,id(0)") + " do "
                        + block(depth - 1) + " r[#r+1]=i end";
            case 15 ->
                "if " + expression(1) + "==1 then a=0 elseif id(a)>b then " + block(depth - 1)
                        + " elseif not id(t.y) then " + block(depth - 1) + pick("", " else c=0") + " end";
            case 16 -> "r[#r+1],t[t.x%3+id(1)]={t.x,k=" + expression(1) + ",[id('j')]=t.x," + expression(2) + "},t.x";
            case 17 -> "r[#r+1]={" + word("o id(o)") + ":m(" + several(4, ",", () -> expression(1)) + ")}";
            case 18 -> "r[#r+1]={t.x," + expression(1) + " and " + expression(2) + " or " + expression(2) + "}";
            default -> "r[#r+1]={pcall(function() " + block(depth - 1) + " return " + expression(3) + " end)}";
        };
    }

    private String arithmetic(int depth) {
        return switch (below(depth == 0 ? 1 : 6)) {
            case 0 -> word("a b c a b c s 1 2 3 0.25 10 #t #s t.x 2000");
            case 1 -> word("- math.floor math.abs id") + "(" + arithmetic(depth - 1) + ")";
            case 2 -> "(" + arithmetic(depth - 1) + ")" + word("/4 %3 %-5 ^2");
            default -> arithmetic(depth - 1) + " " + word("+ - *") + " " + arithmetic(depth - 1);
        };
    }

    private String expression(int depth) {
        return switch (below(depth == 0 ? 2 : 7)) {
            case 0 -> arithmetic(1);
            case 1 -> word("nil true false 'x' s t.x t[1] t.y t[2]");
            case 2 -> "(" + word("not not - #") + " " + word("a s t.y t.x") + ")";
            case 3 -> "id(" + several(3, ",", () -> expression(depth - 1)) + ")";
            case 4 -> "id(" + expression(depth - 1) + " " + word("and or") + " " + expression(depth - 1) + ")";
            default ->
                "(" + expression(depth - 1) + " " + word("== ~= == < <= > >= .. .. +") + " " + expression(depth - 1)
                        + ")";
        };
    }
}
