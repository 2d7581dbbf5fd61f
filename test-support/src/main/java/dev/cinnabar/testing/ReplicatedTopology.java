package dev.cinnabar.testing;

/** Servers with replicas. Under Sentinel one primary has every slot. */
public interface ReplicatedTopology extends Topology {
    /** The port of a replica of the slot's primary, once that replica has every write so far. */
    int replicaOf(int slot);

    /** Promotes that replica, and returns when the servers agree. Writes from before the call survive. */
    void failover(int slot);
}
