package dev.cinnabar.json.internal.document;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import dev.cinnabar.json.Model;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Makes random changes to a document and to a plain model of it. */
class JsonDocumentTest {
    private Random random;
    private JsonDocument document;

    /** The root is the only element. */
    private final List<Object> model = new ArrayList<>();

    @ParameterizedTest
    @ValueSource(ints = {5, 30, 150, 700})
    void followsTheModelAndLeavesItsCopiesAlone(int size) {
        random = new Random(size);
        for (int round = 0; round < 12; round++) {
            model.clear();
            model.add(Model.random(random, size));
            document = new JsonDocument(parsed(model.get(0)));
            Map<JsonDocument, String> copies = new LinkedHashMap<>();
            for (int step = 0; step < 150; step++) {
                change(size);
                String expected = Model.json(model.get(0));
                if (document.packed() != null) {
                    document = new JsonDocument(document.packed());
                }
                assertHolds(document, expected);
                if (random.nextInt(15) == 0) {
                    JsonDocument copy = document.copy();
                    boolean goOnWithCopy = random.nextBoolean();
                    copies.put(goOnWithCopy ? document : copy, expected);
                    document = goOnWithCopy ? copy : document;
                }
            }
            copies.forEach(JsonDocumentTest::assertHolds);
            assertFindsEveryMember(document.root(), model.get(0));
        }
    }

    @Test
    void anObjectGrowsAndShrinksByOneMemberAtATime() {
        random = new Random(3);
        document = new JsonDocument(JsonValue.EMPTY_OBJECT);
        Model.Members object = new Model.Members();
        for (int step = 0; step < 4000; step++) {
            String name = "name" + random.nextInt(1500);
            if (step < 2000 && !object.names().contains(name)) {
                document.add(document.root(), nameOf(name), Numbers.of((long) step));
                object.put(name, step);
            } else if (!object.names().isEmpty()) {
                int position = random.nextInt(object.names().size());
                document.remove(document.root().member(nameOf(object.names().get(position))));
                object.remove(position);
            }
            if (step % 100 == 0) {
                assertHolds(document.copy(), Model.json(object));
                assertFindsEveryMember(document.root(), object);
            }
        }
        assertThat(document.bytes()).isLessThan(200);
    }

    @Test
    void changingOneFieldOfALargeDocumentAllocatesLittleEvenAfterACopy() {
        String users = IntStream.range(0, 20_000)
                .mapToObj(i -> "\"u" + i + "\":{\"name\":\"Customer " + i + "\",\"visits\":0,\"tags\":[]}")
                .collect(Collectors.joining(","));
        document = new JsonDocument(JsonParser.parse(("{\"users\":{" + users + "}}").getBytes(UTF_8)));
        assertThat(document.length()).isGreaterThan(1_000_000);
        assertThat(document.bytes()).isLessThan(document.length() * 5L / 4);
        var threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long allocated = 0;
        for (int i = 0; i < 101; i++) {
            long before = threads.getCurrentThreadAllocatedBytes();
            document.copy();
            document.replace(
                    document.root().member(nameOf("users")).child(i * 100).child(1), Numbers.of(1000L));
            allocated += i == 0 ? 0 : threads.getCurrentThreadAllocatedBytes() - before;
        }
        assertThat(allocated / 100).isLessThan(document.length() / 50);
    }

    private void change(int size) {
        JsonValue target = document.root();
        Object parent = model;
        int position = 0;
        while (!Model.members(Model.members(parent).get(position)).isEmpty() && random.nextInt(5) > 1) {
            parent = Model.members(parent).get(position);
            position = random.nextInt(Model.members(parent).size());
            target = target.child(position);
        }
        Object current = Model.members(parent).get(position);
        List<Object> members = Model.members(current);
        Object value = Model.random(random, random.nextInt(random.nextInt(10) == 0 ? size : 3));
        int choice = random.nextInt(10);
        if (choice < 5 && current instanceof List) {
            int index = random.nextBoolean() ? members.size() : random.nextInt(members.size() + 1);
            int count = random.nextInt(10) == 0 ? 70 : random.nextInt(1, 4);
            if (choice < 3) {
                Object element = count < 70 ? value : Model.random(random, 1);
                document.insert(target, index, Collections.nCopies(count, parsed(element)));
                IntStream.range(0, count).forEach(i -> members.add(index, Model.copy(element)));
            } else {
                document.remove(target, index, Math.min(count, members.size() - index));
                members.subList(index, Math.min(index + count, members.size())).clear();
            }
        } else if (choice < 5 && current instanceof Model.Members object) {
            String name = Model.name(random, members.size());
            if (!object.names().contains(name)) {
                document.add(target, nameOf(name), parsed(value));
                object.put(name, value);
            }
        } else if (choice < 7 && target.depth() > 0) {
            document.remove(target);
            if (parent instanceof Model.Members object) {
                object.remove(position);
            } else {
                Model.members(parent).remove(position);
            }
        } else if (value instanceof Model.Members && choice < 9 && (target.depth() > 0 || target.isObject())) {
            document.merge(target, parsed(value));
            Model.members(parent).set(position, Model.merge(current, value));
        } else if (target.depth() > 0 || !target.isContainer() || size < 10) {
            document.replace(target, parsed(value));
            Model.members(parent).set(position, value);
        }
    }

    private static void assertHolds(JsonDocument document, String json) {
        JsonValue root = document.root();
        Buffer inSteps = new Buffer(0);
        TextCursor cursor = new TextCursor(root);
        while (!cursor.write(inSteps::add, 100)) {
            assertThat(inSteps.length() % 100).isZero();
        }
        assertThat(new String(inSteps.toBytes(), UTF_8)).isEqualTo(json);
        assertThat(document.length()).isEqualTo(inSteps.length());
        if (root.branch != null) {
            assertThat(root.bytes()).isEqualTo(root.branch.recount());
        }
    }

    private static void assertFindsEveryMember(JsonValue value, Object expected) {
        assertThat(value.sameAs(parsed(expected))).isTrue();
        List<Object> members = Model.members(expected);
        assertThat(value.isContainer() ? value.size() : 0).isEqualTo(members.size());
        for (int i = 0; i < members.size(); i++) {
            JsonValue member = expected instanceof Model.Members object
                    ? value.member(nameOf(object.names().get(i)))
                    : value.child(i);
            assertThat(member.position()).isEqualTo(i);
            assertFindsEveryMember(member, members.get(i));
        }
        assertThat(value.member(nameOf("absent"))).isNull();
    }

    private static Name nameOf(String name) {
        return Name.of(name.getBytes(UTF_8), 0, name.getBytes(UTF_8).length);
    }

    private static JsonValue parsed(Object value) {
        return JsonParser.parse(Model.json(value).getBytes(UTF_8));
    }
}
