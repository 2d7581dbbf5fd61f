package dev.cinnabar.toolkit.internal.connection;

import dev.cinnabar.toolkit.Health;
import dev.cinnabar.toolkit.internal.key.Key;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Which server holds which slot. Immutable. Outside a Cluster there is one shard, which holds every key. */
public final class SlotMap {
    static final SlotMap UNKNOWN = new SlotMap(Health.Mode.UNKNOWN, new Shard[1]);

    record Shard(Node primary, List<Node> replicas) {}

    public final Health.Mode mode;
    final List<Shard> shards;
    public final List<Node> primaries;
    final boolean coversEverySlot;
    private final @Nullable Shard[] bySlot;

    SlotMap(Health.Mode mode, @Nullable Shard[] bySlot) {
        this.mode = mode;
        this.bySlot = bySlot;
        Set<Shard> distinct = new LinkedHashSet<>();
        Shard previous = null;
        for (Shard shard : bySlot) {
            if (shard != null && !shard.equals(previous)) {
                distinct.add(shard);
                previous = shard;
            }
        }
        shards = List.copyOf(distinct);
        coversEverySlot = !Arrays.asList(bySlot).contains(null);
        primaries = shards.stream().map(Shard::primary).distinct().toList();
    }

    int slots() {
        return bySlot.length;
    }

    @Nullable
    Shard shard(int slot) {
        return bySlot[slot];
    }

    @Nullable
    Shard shard(Key key) {
        return bySlot[bySlot.length == 1 ? 0 : key.slot()];
    }

    int firstSlotOf(Node primary) {
        for (int slot = 0; slot < bySlot.length; slot++) {
            Shard shard = bySlot[slot];
            if (shard != null && shard.primary.equals(primary)) {
                return slot;
            }
        }
        throw new IllegalArgumentException(primary + " is not a primary");
    }

    SlotMap withOwner(int slot, Node primary) {
        @Nullable Shard[] changed = bySlot.clone();
        changed[slot] = shards.stream()
                .filter(shard -> shard.primary.equals(primary))
                .findFirst()
                .orElseGet(() -> new Shard(primary, List.of()));
        return new SlotMap(mode, changed);
    }

    boolean sameAs(SlotMap other) {
        return mode == other.mode && Arrays.equals(bySlot, other.bySlot);
    }
}
