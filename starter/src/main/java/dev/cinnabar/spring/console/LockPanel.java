package dev.cinnabar.spring.console;

import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.CinnabarException;
import dev.cinnabar.toolkit.internal.metrics.Inventory;
import dev.cinnabar.toolkit.internal.metrics.Inventory.Hold;
import java.util.List;

/** The locks and permits that are held, on every instance that has a console. */
final class LockPanel {
    private static final int MAX_HOLDS = 1000;

    private final Cinnabar cinnabar;

    /** If {@code partial}, there are younger holds than those that were searched. */
    record Section(Query.Page<Hold> page, boolean partial) {}

    LockPanel(Cinnabar cinnabar) {
        this.cinnabar = cinnabar;
    }

    /** Empty until the client has used locks. */
    private List<Inventory.Holds> lists() {
        return cinnabar.internal().metrics().inventory().all(Inventory.Holds.class);
    }

    void report() {
        lists().forEach(Inventory.Holds::report);
    }

    /** Reading deletes what crashed instances left in the list. */
    void tidy() {
        lists().forEach(holds -> holds.oldest(MAX_HOLDS));
    }

    /** False on a server that may evict any key, which an application that only caches may use. */
    boolean areAllowed() {
        try {
            var unused = cinnabar.locks();
            return true;
        } catch (CinnabarException evictsAnyKey) {
            return false;
        }
    }

    /** Other instances may hold locks although this one has never used any. */
    private List<Inventory.Holds> openLists() {
        return areAllowed() ? lists() : List.of();
    }

    Section section(Query query) {
        report();
        List<Hold> all = openLists().stream()
                .flatMap(holds -> holds.oldest(MAX_HOLDS).stream())
                .toList();
        return new Section(query.select(all, Hold::name, Hold::ageMillis), all.size() == MAX_HOLDS);
    }

    boolean release(String handle) {
        boolean released = openLists().stream().anyMatch(holds -> holds.release(handle));
        report(); // If the holder is in this instance, it hears at once.
        return released;
    }
}
