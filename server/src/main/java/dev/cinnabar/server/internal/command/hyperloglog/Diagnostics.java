package dev.cinnabar.server.internal.command.hyperloglog;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.ValueType;
import java.util.StringJoiner;

/** PFDEBUG and PFSELFTEST. */
final class Diagnostics {
    private static final double STANDARD_ERROR = 1.04 / Math.sqrt(Registers.COUNT);

    private Diagnostics() {}

    static void debug(Session client, Args args, Reply reply) {
        if (args.is(1, "simd")) {
            if (!args.is(2, "on") && !args.is(2, "off")) {
                throw Errors.of("Argument must be ON or OFF");
            }
            reply.simple("disabled"); // as a Valkey built without vector code answers
            return;
        }
        Entry entry = client.db().write(args.at(2), ValueType.STRING);
        if (entry == null) {
            throw Errors.of("The specified key does not exist");
        }
        Counter counter = new Counter(entry);
        switch (args.keyword(1)) {
            case "encoding" -> reply.simple(counter.isDense() ? "dense" : "sparse");
            case "todense" -> reply.integer(makeDense(entry, counter));
            case "decode" -> reply.bulk(describeRuns(counter));
            case "getreg" -> {
                makeDense(entry, counter);
                Registers registers = counter.addTo(new Registers());
                reply.array(Registers.COUNT);
                for (int i = 0; i < Registers.COUNT; i++) {
                    reply.integer(registers.get(i));
                }
            }
            default -> throw Errors.unsupported("Unknown PFDEBUG subcommand '" + args.text(1) + "'");
        }
    }

    private static boolean makeDense(Entry entry, Counter counter) {
        if (counter.isDense()) {
            return false;
        }
        counter.makeDense();
        entry.changed(null, 1);
        return true;
    }

    private static String describeRuns(Counter counter) {
        if (counter.isDense()) {
            throw Errors.of("HLL encoding is not sparse");
        }
        StringJoiner text = new StringJoiner(" ");
        Sparse.read(counter.body(), (first, length, rank, codeBytes) -> {
            String zeros = codeBytes == 1 ? "z:" : "Z:";
            text.add((rank > 0 ? "v:" + rank + "," : zeros) + length);
        });
        return text.toString();
    }

    /** Counts up to a million elements, and checks the estimate, through the dense form, at each power of ten. */
    static void selfTest(Session client, Args args, Reply reply) {
        Registers registers = new Registers();
        byte[] dense = new byte[Long.BYTES + Registers.DENSE_BYTES];
        for (int count = 1, nextCheck = 1; count <= 1_000_000; count++) {
            long hash = Counter.hash(Bytes.of(count));
            registers.raise(Registers.index(hash), Registers.rank(hash));
            if (count == nextCheck) {
                registers.writeDense(dense, Long.BYTES);
                Registers reread = new Registers();
                reread.raiseToDense(dense, Long.BYTES);
                if (Math.abs(reread.estimate() - count) > Math.ceil(6 * STANDARD_ERROR * count)) {
                    throw Errors.of("TESTFAILED " + count + " elements were estimated as " + reread.estimate());
                }
                nextCheck *= 10;
            }
        }
        reply.ok();
    }
}
