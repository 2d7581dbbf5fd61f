package dev.cinnabar.search.internal.suggest;

import dev.cinnabar.search.internal.suggest.Suggestions.Suggestion;
import dev.cinnabar.server.extension.DataType;
import dev.cinnabar.server.extension.Slice;
import dev.cinnabar.server.extension.ValueInput;
import dev.cinnabar.server.extension.ValueOutput;

/** Stores suggestions as their number, and then each one's text, score, whether it has a payload, and that. */
public final class SuggestionType implements DataType<Suggestions> {
    public static final SuggestionType INSTANCE = new SuggestionType();

    private SuggestionType() {}

    @Override
    public String name() {
        return "cinn-sugg";
    }

    @Override
    public String label() {
        return "trietype0";
    }

    @Override
    public long bytes(Suggestions value) {
        return value.bytes();
    }

    @Override
    public Suggestions copy(Suggestions value) {
        Suggestions copy = new Suggestions();
        value.all().forEach(copy::put);
        return copy;
    }

    @Override
    public void write(Suggestions value, ValueOutput out) {
        out.writeLong(value.size());
        for (Suggestion suggestion : value.all()) {
            Slice payload = suggestion.payload();
            out.writeString(Slice.of(suggestion.text()));
            out.writeDouble(suggestion.score());
            out.writeLong(payload == null ? 0 : 1);
            if (payload != null) {
                out.writeString(payload);
            }
        }
    }

    @Override
    public Suggestions read(ValueInput in, int version) {
        Suggestions value = new Suggestions();
        for (long count = in.readLong(1, Integer.MAX_VALUE); count > 0; count--) {
            String text = in.readString().toString();
            double score = in.readDouble();
            in.check(!Double.isNaN(score), "a score is not a number");
            value.put(new Suggestion(
                    text,
                    score,
                    in.readLong(0, 1) == 0 ? null : Slice.of(in.readString().toArray())));
        }
        return value;
    }
}
