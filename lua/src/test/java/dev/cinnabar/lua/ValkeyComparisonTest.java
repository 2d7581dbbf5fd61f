package dev.cinnabar.lua;

import dev.cinnabar.testing.Peer;
import dev.cinnabar.testing.Reference;
import dev.cinnabar.testing.RespClient;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Runs generated and mutated inputs here and on real Valkey. {@code -Dlua.rounds} and {@code -Dlua.seed} widen the search. */
class ValkeyComparisonTest {
    private static final int ROUNDS = Integer.getInteger("lua.rounds", 1000);
    private final Generator random = new Generator(Long.getLong("lua.seed", 1));
    private final Scripts scripts = new Scripts();

    private static void withValkey(Consumer<Reference> comparison) {
        Reference.compare(Peer.VALKEY, comparison, "--locale-collate", "C");
    }

    private static void assertOutcome(Reference valkey, String ours, List<String> words) {
        valkey.send(Stream.concat(Stream.of("EVAL", Scripts.DRIVER, "0"), words.stream())
                .toArray());
        valkey.assertNext(ours, RespClient.Reply::text);
    }

    private void compare(Supplier<List<String>> inputs) {
        compare(inputs, () -> scripts, ROUNDS);
    }

    /** Compares the tree, and then fewer programs as JVM classes, which take longer to make. */
    private void compareBothForms(Supplier<String> programs) {
        compare(() -> List.of(programs.get()));
        compare(() -> List.of(programs.get()), Scripts::translating, ROUNDS / 5);
    }

    private void compare(Supplier<List<String>> inputs, Supplier<Scripts> interpreter, int rounds) {
        withValkey(valkey -> {
            for (int round = 0; round < rounds; round++) {
                List<String> words = inputs.get();
                assertOutcome(valkey, interpreter.get().run(words.toArray(new String[0])), words);
            }
        });
    }

    @Test
    void recordedOutcomesAreValkeys() {
        withValkey(valkey -> Scripts.cases()
                .forEach(example -> assertOutcome(valkey, example.outcome(), List.of(example.program()))));
    }

    @Test
    void programs() {
        compareBothForms(random::program);
    }

    @Test
    void programsThatYield() {
        compareBothForms(random::yieldingProgram);
    }

    @Test
    void damagedSource() {
        List<Scripts.Case> cases = Scripts.cases();
        compare(() -> List.of(
                "return loadstring(...,'=s')",
                random.mutate(
                        random.below(2) == 0
                                ? random.program()
                                : cases.get(random.below(cases.size())).program())));
    }

    @Test
    void patterns() {
        compare(() -> List.of(
                "local s,p,r,i=... return {pcall(string.find,s,p,i)},{pcall(string.match,s,p)},{pcall(string.gsub,s,p,r)},"
                        + "{pcall(function() local all={} for a,b in s:gmatch(p) do all[#all+1]={a,b} end return all end)}",
                random.subject(),
                random.pattern(),
                random.word("x <%0> %1%2 %% %"),
                "" + (random.below(9) - 3)));
    }

    /** Integer conversions stay in range, since beyond it C leaves the result to the processor. */
    @Test
    void formats() {
        compare(() -> List.of(
                "local f,n=... n=n+0 if f:find('[uoxXc]') then n=math.abs(n) end "
                        + "if f:find('[diuoxX]') then n=math.fmod(n,2^63) elseif f:find('c') then n=n%256 end return f:format(n)",
                random.format(), random.number()));
    }

    @Test
    void numbers() {
        compare(() -> List.of(
                "local a,b,c=... return a+0,a+0 ..'',tostring(a*b),a%-8,tonumber(c),tonumber(c,16),bit.tobit(a),math.frexp(a)",
                random.number(), random.number(), random.mutate(random.number())));
    }

    @Test
    void tableLayout() {
        compare(() -> List.of(Generator.NO_COLLECTION + "local t=" + random.pick("{}", "{1,2,3}", "{a=1,nil,2}") + " "
                + random.several(60, " ", () -> "t[" + random.key() + "]=" + random.word("1 2 3 nil"))
                + " return #t,t"));
    }

    @Test
    void sortOrderOfEqualItems() {
        compare(() -> List.of("local t={" + random.several(40, ",", () -> "" + random.below(100))
                + "} table.sort(t,function(a,b) return a%7<b%7 end) return t"));
    }

    @Test
    void jsonEncoding() {
        compare(() -> List.of("return cjson.encode(" + random.data(2) + ")"));
    }

    @Test
    void jsonDecoding() {
        compare(() -> List.of("return cjson.decode(...)", random.mutate(random.json(3))));
    }

    @Test
    void messagePackRoundTrip() {
        compare(() -> List.of("local s=cmsgpack.pack(" + random.data(2) + ") return s,cmsgpack.unpack(s)"));
    }

    @Test
    void damagedMessagePack() {
        compare(() -> {
            String program = "return cmsgpack.pack(" + random.data(1) + ")";
            String packed = scripts.lua
                    .call(scripts.lua.compile(LuaString.of(program).bytes(), "=pack"))
                    .toString();
            // A table as a key has an address for its hash, so only counts are compared.
            return List.of(
                    "local n=0 for _,v in pairs{cmsgpack.unpack(...)} do n=n+1 if type(v)=='table' then for _ in pairs(v) do n=n+100 end end end return n",
                    random.mutate(packed));
        });
    }

    @Test
    void structs() {
        compare(() -> List.of(
                "local f,d,a,b,c,e=... return {pcall(struct.size,f)},{pcall(struct.unpack,f,d)},"
                        + "{pcall(struct.pack,f,math.fmod(a,2^63),math.fmod(b,2^63),c%256,e%8)}",
                random.several(5, "", () -> random.word("< > ! !4 b B h H i I i3 I2 i8 l L T f d x s c c3 Bc0")),
                random.bytes(40),
                random.number(),
                random.number(),
                random.number(),
                random.number()));
    }
}
