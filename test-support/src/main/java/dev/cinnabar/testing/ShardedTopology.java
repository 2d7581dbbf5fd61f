package dev.cinnabar.testing;

/** A cluster. */
public interface ShardedTopology extends ReplicatedTopology {
    /**
     * Moves a slot's keys to the next primary, but not its ownership, so that clients get ASK. Run the result to finish
     * the migration.
     */
    Runnable beginMigration(int slot);

    /** Puts a slot in the state of a migration that has moved no key yet. Run the result to end that state. */
    Runnable markAsMigrating(int slot);

    /** Moves a slot and its keys to the next primary. */
    default void migrateSlot(int slot) {
        beginMigration(slot).run();
    }
}
