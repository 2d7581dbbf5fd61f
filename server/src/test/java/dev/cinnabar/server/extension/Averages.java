package dev.cinnabar.server.extension;

import static dev.cinnabar.server.extension.CommandSpec.Access.READS_AND_UPDATES;
import static dev.cinnabar.server.extension.CommandSpec.Flag.DENYOOM;
import static dev.cinnabar.server.extension.CommandSpec.Flag.FAST;
import static dev.cinnabar.server.extension.CommandSpec.Flag.WRITE;

/** The example of docs/server/extensions.md. */
public final class Averages implements Extension {
    static final class Average {
        long count;
        double sum;
    }

    static final DataType<Average> TYPE = new DataType<>() {
        @Override
        public String name() {
            return "my-averag"; // exactly nine characters, as in Redis
        }

        @Override
        public long bytes(Average value) {
            return 32;
        }

        @Override
        public Average copy(Average value) {
            Average copy = new Average();
            copy.count = value.count;
            copy.sum = value.sum;
            return copy;
        }

        @Override
        public void write(Average value, ValueOutput out) {
            out.writeLong(value.count);
            out.writeDouble(value.sum);
        }

        @Override
        public Average read(ValueInput in, int version) {
            Average value = new Average();
            value.count = in.readLong(0, Long.MAX_VALUE);
            value.sum = in.readDouble();
            return value;
        }
    };

    @Override
    public String name() {
        return "averages";
    }

    @Override
    public void install(Registry registry) {
        registry.type(TYPE);
        registry.command("avg.add", 3, "Adds a number, and returns the average")
                .usage("<key> <number:double>")
                .flags(WRITE, DENYOOM, FAST)
                .categories("average")
                .key(READS_AND_UPDATES)
                .run(Averages::add);
    }

    private static void add(Call call, ReplyWriter reply) {
        double number = call.doubleAt(2, new ErrorReply("ERR not a number"));
        if (call.read(1, TYPE) == null) {
            call.put(1, TYPE, new Average(), null);
        }
        Average average = call.update(1, TYPE, "avg.add");
        average.count++;
        average.sum += number;
        reply.real(average.sum / (double) average.count);
    }
}
