package dev.cinnabar.testing;

/** A cluster. */
public interface ShardedTopology extends ReplicatedTopology {
    /**
     * Moves a slot's keys to the next primary, but not its ownership, so that clients get ASK. Run the result to finish
     * the migration.
     */
    Runnable beginMigration(int slot);

    /** Moves a slot and its keys to the next primary. */
    default void migrateSlot(int slot) {
        beginMigration(slot).run();
    }
}
