package dev.cinnabar.server.internal.feature.tracking;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.engine.Session;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The options of CLIENT TRACKING ON. {@code redirect} is 0 if the client gets its own invalidations. */
record TrackingOptions(Tracker.Mode mode, long redirect, boolean skipsOwnWrites, List<Bytes> prefixes) {
    static TrackingOptions parse(Session client, Args args) {
        Set<Tracker.Mode> modes = EnumSet.noneOf(Tracker.Mode.class);
        List<Bytes> prefixes = new ArrayList<>();
        long redirect = 0;
        boolean skipsOwnWrites = false;
        for (int i = 3; i < args.count(); i++) {
            switch (args.keyword(i)) {
                case "bcast", "optin", "optout" ->
                    modes.add(Tracker.Mode.valueOf(args.keyword(i).toUpperCase(Locale.ROOT)));
                case "noloop" -> skipsOwnWrites = true;
                case "prefix" -> prefixes.add(args.at(++i).copy());
                case "redirect" -> {
                    require(redirect == 0, "A client can only redirect to a single other client");
                    redirect = args.longAt(++i);
                    require(
                            client.engine().sessions().byId(redirect) != null,
                            "The client ID you want redirect to does not exist");
                }
                default -> throw Errors.SYNTAX;
            }
        }
        boolean broadcast = modes.contains(Tracker.Mode.BCAST);
        require(broadcast || prefixes.isEmpty(), "PREFIX option requires BCAST mode to be enabled");
        require(
                modes.size() <= 1,
                broadcast
                        ? "OPTIN and OPTOUT are not compatible with BCAST"
                        : "You can't specify both OPTIN mode and OPTOUT mode");
        return new TrackingOptions(
                modes.isEmpty() ? Tracker.Mode.DEFAULT : modes.iterator().next(),
                redirect,
                skipsOwnWrites,
                broadcast && prefixes.isEmpty() ? List.of(new Bytes()) : prefixes);
    }

    /** Throws unless these options can follow those of {@code current}. */
    void checkAgainst(@Nullable Tracker current) {
        if (current != null && current.mode != mode) {
            String remedy =
                    " before disabling tracking for this client, and then re-enabling it with a different mode.";
            Set<Tracker.Mode> both = EnumSet.of(current.mode, mode);
            require(!both.contains(Tracker.Mode.BCAST), "You can't switch BCAST mode on/off" + remedy);
            require(both.contains(Tracker.Mode.DEFAULT), "You can't switch OPTIN/OPTOUT mode" + remedy);
        }
        TreeSet<Bytes> earlier = new TreeSet<>();
        for (Bytes prefix : prefixes) {
            // BCAST may be repeated without a prefix, to change other options.
            Bytes existing = current == null || prefix.length() == 0 ? null : overlap(current.prefixes, prefix);
            if (existing != null) {
                throw overlapError(prefix, "an existing", existing);
            }
            Bytes provided = overlap(earlier, prefix);
            if (provided != null) {
                throw overlapError(provided, "another provided", prefix);
            }
            earlier.add(prefix);
        }
    }

    /** Among prefixes that do not overlap, only a neighbour in sorted order can overlap a new one. */
    private static @Nullable Bytes overlap(TreeSet<Bytes> prefixes, Bytes prefix) {
        for (Bytes other : Arrays.asList(prefixes.floor(prefix), prefixes.ceiling(prefix))) {
            if (other != null) {
                int shared = Math.min(prefix.length(), other.length());
                if (prefix.slice(0, shared).equals(other.slice(0, shared))) {
                    return other;
                }
            }
        }
        return null;
    }

    private static CommandException overlapError(Bytes prefix, String kind, Bytes other) {
        return Errors.of("Prefix '" + prefix + "' overlaps with " + kind + " prefix '" + other
                + "'. Prefixes for a single client must not overlap.");
    }

    private static void require(boolean condition, String error) {
        if (!condition) {
            throw Errors.of(error);
        }
    }
}
