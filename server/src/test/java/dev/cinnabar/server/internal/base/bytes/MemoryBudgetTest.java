package dev.cinnabar.server.internal.base.bytes;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.internal.base.bytes.MemoryBudget.Share;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class MemoryBudgetTest {
    @ParameterizedTest
    @EnumSource
    void serversDrawOnOneShare(Share share) {
        var budget = new MemoryBudget(1L << 30);
        long size = budget.size(share);
        var first = budget.open();
        var second = budget.open();
        assertThat(first.claim(share, size / 4)).isEqualTo(size);
        assertThat(second.limit(share)).isEqualTo(size - size / 4);
        first.claim(share, size);
        assertThat(second.limit(share)).isEqualTo(size / 32);
        first.close();
        assertThat(second.limit(share)).isEqualTo(size);
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 20 << 20, 4L << 30, 500L << 30})
    void theAdvisedHeapHoldsTheData(long bytes) {
        long megabytes = Long.parseLong(MemoryBudget.heapOptionFor(bytes).replaceAll("\\D", ""));
        assertThat(new MemoryBudget(megabytes << 20).size(Share.DATA)).isGreaterThan(bytes);
    }
}
