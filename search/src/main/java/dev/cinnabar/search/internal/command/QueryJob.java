package dev.cinnabar.search.internal.command;

import dev.cinnabar.search.internal.query.Node;
import dev.cinnabar.search.internal.run.Job;

/** A job that runs a query, and so can be explained and profiled. */
interface QueryJob extends Job {
    Node root();
}
