package dev.cinnabar.server.internal.command.array;

import static dev.cinnabar.server.internal.engine.Flag.FAST;
import static dev.cinnabar.server.internal.engine.Flag.READONLY;
import static dev.cinnabar.server.internal.engine.KeyAccess.READS;

import dev.cinnabar.server.internal.base.bytes.Numbers;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Session;
import java.util.function.Predicate;

/** The commands that read an array. A missing key reads as an empty one. */
final class ArrayReadCommands {
    /** A range's reply has a nil for each gap, so its size does not follow from the data. */
    private static final int MAX_RANGE = 1_000_000;

    private static final CommandException BAD_COUNT = Errors.of("invalid COUNT");

    private ArrayReadCommands() {}

    static void define(CommandTable table) {
        table.add("arget", 3, "Returns the element at an index")
                .usage("<key> <index:int>")
                .flags(READONLY, FAST)
                .key(READS)
                .run((client, args, reply) -> write(elements(client, args), Indexes.at(args, 2), new Element(), reply));
        table.add("armget", -3, "Returns the elements at indexes")
                .usage("<key> <index:int> ...")
                .flags(READONLY, FAST)
                .key(READS)
                .run(ArrayReadCommands::getMany);
        table.add("argetrange", 4, "Returns a range, with nil for each gap")
                .usage("<key> <start:int> <end:int>")
                .flags(READONLY)
                .key(READS)
                .run(ArrayReadCommands::getRange);
        table.add("arscan", -4, "Returns the elements in a range, with their indexes")
                .usage("<key> <start:int> <end:int> [LIMIT <limit:int>]")
                .flags(READONLY)
                .key(READS)
                .run(ArrayReadCommands::scan);
        table.add("argrep", -6, "Finds the elements that match texts or patterns")
                .usage("<key> <start> <end> (EXACT <string> | MATCH <string> | GLOB <pattern> | RE <pattern>) ..."
                        + " [AND | OR | LIMIT <limit:int> | WITHVALUES | NOCASE] ...")
                .flags(READONLY)
                .key(READS)
                .run(ArrayReadCommands::grep);
        table.add("arop", -5, "Sums, compares or counts the elements in a range")
                .usage("<key> <start:int> <end:int> (SUM|MIN|MAX|AND|OR|XOR | MATCH <value> | USED)")
                .flags(READONLY)
                .key(READS)
                .run(Aggregation::run);
        table.add("arlastitems", -3, "Returns the elements that were inserted last")
                .usage("<key> <count:int> [REV]")
                .flags(READONLY)
                .key(READS)
                .run(ArrayReadCommands::lastItems);
        table.add("arlen", 2, "Returns the last index plus one")
                .usage("<key>")
                .flags(READONLY, FAST)
                .key(READS)
                .run((client, args, reply) ->
                        reply.unsigned(elements(client, args).length()));
        table.add("arcount", 2, "Counts the elements")
                .usage("<key>")
                .flags(READONLY, FAST)
                .key(READS)
                .run((client, args, reply) ->
                        reply.integer(elements(client, args).size()));
        table.add("arnext", 2, "Returns the index that ARINSERT would use")
                .usage("<key>")
                .flags(READONLY, FAST)
                .key(READS)
                .run(ArrayReadCommands::next);
        table.add("arinfo", -2, "Describes how an array is stored")
                .usage("<key> [FULL]")
                .flags(READONLY)
                .key(READS)
                .run(ArrayReadCommands::info);
    }

    static IndexTree elements(Session client, Args args) {
        return ArrayValue.read(client, args.at(1)).elements;
    }

    static long limit(Args args, int position) {
        long limit = args.longAt(position);
        if (limit <= 0) {
            throw Errors.of("LIMIT must be positive");
        }
        return limit;
    }

    private static void write(IndexTree elements, long index, Element element, Reply reply) {
        reply.bulkOrNil(elements.get(index, element) ? element.text() : null);
    }

    private static void getMany(Session client, Args args, Reply reply) {
        IndexTree elements = elements(client, args);
        Element element = new Element();
        reply.array(args.count() - 2L);
        for (int at = 2; at < args.count(); at++) {
            write(elements, Indexes.at(args, at), element, reply);
        }
    }

    private static void getRange(Session client, Args args, Reply reply) {
        long start = Indexes.at(args, 2);
        long end = Indexes.at(args, 3);
        IndexTree elements = elements(client, args);
        long count = Indexes.max(start, end) - Indexes.min(start, end) + 1;
        if (Long.compareUnsigned(count, MAX_RANGE) > 0) {
            throw Errors.of("range exceeds maximum of " + MAX_RANGE + " items");
        }
        reply.array(count);
        long[] written = {0};
        elements.visit(start, end, element -> {
            nils(Math.abs(element.index - start) - written[0], reply);
            reply.bulk(element.text());
            written[0] = Math.abs(element.index - start) + 1;
            return true;
        });
        nils(count - written[0], reply);
    }

    private static void nils(long count, Reply reply) {
        for (long i = 0; i < count; i++) {
            reply.nil();
        }
    }

    private static void scan(Session client, Args args, Reply reply) {
        long start = Indexes.at(args, 2);
        long end = Indexes.at(args, 3);
        if (args.count() != 4 && args.count() != 6) {
            throw Errors.wrongArity("arscan");
        } else if (args.count() == 6 && !args.is(4, "limit")) {
            throw Errors.SYNTAX;
        }
        long limit = args.count() == 6 ? limit(args, 5) : Long.MAX_VALUE;
        list(elements(client, args), start, end, element -> true, limit, true, reply);
    }

    private static void grep(Session client, Args args, Reply reply) {
        long start = bound(args, 2);
        long end = bound(args, 3);
        Search search = new Search(args, 4);
        IndexTree elements = elements(client, args);
        long last = elements.size() == 0 ? 0 : elements.length() - 1;
        list(
                elements,
                args.is(2, "+") ? last : start,
                args.is(3, "+") ? last : end,
                search,
                search.limit,
                search.withValues,
                reply);
    }

    private static long bound(Args args, int position) {
        return args.is(position, "-") || args.is(position, "+") ? 0 : Indexes.at(args, position);
    }

    private static void list(
            IndexTree elements,
            long start,
            long end,
            Predicate<Element> wanted,
            long limit,
            boolean withValues,
            Reply reply) {
        int array = reply.defer();
        long[] count = {0};
        elements.visit(start, end, element -> {
            if (!wanted.test(element)) {
                return true;
            } else if (withValues) {
                reply.array(2);
                reply.unsigned(element.index);
                reply.bulk(element.text());
            } else {
                reply.unsigned(element.index);
            }
            return ++count[0] < limit;
        });
        reply.finishArray(array, count[0]);
    }

    private static void lastItems(Session client, Args args, Reply reply) {
        long asked = Numbers.parse(args.at(2), BAD_COUNT);
        if (asked <= 0) {
            reply.array(0);
            return;
        } else if (args.count() > 4) {
            throw Errors.wrongArity("arlastitems");
        } else if (args.count() == 4 && !args.is(3, "rev")) {
            throw Errors.SYNTAX;
        }
        ArrayValue array = ArrayValue.read(client, args.at(1));
        long count = Math.min(asked, array.size());
        long newest = array.newest();
        Element element = new Element();
        reply.array(count);
        for (long i = 0; i < count; i++) {
            long age = args.count() == 4 ? i : count - 1 - i;
            boolean goesRound = Long.compareUnsigned(age, newest) > 0;
            write(array.elements, newest - age + (goesRound ? array.elements.length() : 0), element, reply);
        }
    }

    private static void next(Session client, Args args, Reply reply) {
        long next = ArrayValue.read(client, args.at(1)).next;
        if (next == ArrayValue.EXHAUSTED) {
            reply.nil();
        } else {
            reply.unsigned(next);
        }
    }

    /** Redis's slices are the tree's leaves here, and its directory is their list. */
    private static void info(Session client, Args args, Reply reply) {
        boolean full = args.count() == 3 && args.is(2, "full");
        if (args.count() > 2 && !full) {
            throw Errors.SYNTAX;
        }
        ArrayValue array = ArrayValue.read(client, args.at(1));
        if (array.size() == 0) {
            throw Errors.NO_SUCH_KEY;
        }
        reply.map(full ? 12 : 7);
        field(reply, "count").integer(array.size());
        field(reply, "len").unsigned(array.elements.length());
        field(reply, "next-insert-index").unsigned(array.next == ArrayValue.EXHAUSTED ? 0 : array.next);
        field(reply, "slices").integer(array.elements.leaves());
        field(reply, "directory-size").integer(array.elements.leaves());
        field(reply, "super-dir-entries").integer(0);
        field(reply, "slice-size").integer(Leaf.MAX_ELEMENTS);
        if (full) {
            LeafTotals dense = new LeafTotals();
            LeafTotals sparse = new LeafTotals();
            array.elements.forEachLeaf(leaf -> (leaf.isDense() ? dense : sparse).add(leaf));
            field(reply, "dense-slices").integer(dense.leaves);
            field(reply, "sparse-slices").integer(sparse.leaves);
            field(reply, "avg-dense-size").real((double) dense.capacity / Math.max(1, dense.leaves));
            field(reply, "avg-dense-fill").real((double) dense.elements / Math.max(1, dense.capacity));
            field(reply, "avg-sparse-size").real((double) sparse.capacity / Math.max(1, sparse.leaves));
        }
    }

    private static Reply field(Reply reply, String name) {
        reply.bulk(name);
        return reply;
    }

    private static final class LeafTotals {
        long leaves;
        long elements;
        long capacity;

        void add(Leaf leaf) {
            leaves++;
            elements += leaf.count;
            capacity += leaf.capacity();
        }
    }
}
