package dev.cinnabar.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class LargeListTest extends ServerFixture {
    private final Random random = new Random(5);
    private final List<String> model = new ArrayList<>();

    @Test
    void indexesStayRightThroughChangesAtTheEndsAndInTheMiddle() {
        for (int step = 0; step < 6000; step++) {
            change(step + "-".repeat(random.nextInt(4) == 0 ? 0 : random.nextInt(1500)));
            if (!model.isEmpty()) {
                int index = random.nextInt(model.size());
                assertThat(client.run("LINDEX list " + index)).isEqualTo('"' + model.get(index) + '"');
            }
        }
    }

    private void change(String element) {
        int index = model.isEmpty() ? 0 : random.nextInt(model.size());
        switch (model.size() < 20 ? random.nextInt(2) : random.nextInt(10)) {
            case 0, 2, 3 -> {
                client.call("LPUSH", "list", element);
                model.add(0, element);
            }
            case 1, 4 -> {
                client.call("RPUSH", "list", element);
                model.add(element);
            }
            case 5 -> {
                client.run("LTRIM list 2 -2");
                model.subList(0, 2).clear();
                model.remove(model.size() - 1);
            }
            case 6, 7 -> {
                client.call("LINSERT", "list", "BEFORE", model.get(index), element);
                model.add(index, element);
            }
            case 8 -> client.call("LREM", "list", 1, model.remove(index));
            default -> {
                client.call("LSET", "list", index, element);
                model.set(index, element);
            }
        }
    }
}
