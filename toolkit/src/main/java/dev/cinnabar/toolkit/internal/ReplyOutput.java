package dev.cinnabar.toolkit.internal;

import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.CommandOutput;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Builds a {@link Reply} from the events of Lettuce's decoder. */
final class ReplyOutput extends CommandOutput<byte[], byte[], Reply> {
    private record OpenArray(
            List<Reply> items, int size, @Nullable OpenArray parent) {}

    private @Nullable OpenArray open;

    ReplyOutput() {
        super(ByteArrayCodec.INSTANCE, Reply.NIL);
    }

    @Override
    public void set(@Nullable ByteBuffer buffer) {
        if (buffer == null) {
            add(Reply.NIL);
            return;
        }
        byte[] bytes = new byte[buffer.remaining()];
        buffer.get(bytes);
        add(new Reply(bytes));
    }

    @Override
    public void set(long integer) {
        add(new Reply(integer));
    }

    @Override
    public void multi(int count) {
        if (count > 0) {
            open = new OpenArray(new ArrayList<>(Math.min(count, 1024)), count, open);
        } else {
            add(count < 0 ? Reply.NIL : new Reply(List.of()));
        }
    }

    /** Whether the error was the whole reply, and not an item that a script returned after doing some work. */
    boolean isTopLevel() {
        return open == null;
    }

    private void add(Reply item) {
        Reply finished = item;
        for (OpenArray array = open; array != null; array = open) {
            array.items.add(finished);
            if (array.items.size() < array.size) {
                return;
            }
            finished = new Reply(array.items);
            open = array.parent;
        }
        output = finished;
    }
}
