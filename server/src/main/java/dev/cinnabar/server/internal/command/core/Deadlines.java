package dev.cinnabar.server.internal.command.core;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Numbers;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.storage.store.Table;
import java.math.BigDecimal;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Turns the times that commands are given into Unix milliseconds. */
public final class Deadlines {
    /** The choices of a command that takes any {@link Form}. */
    public static final String USAGE = "EX <seconds:int> | PX <milliseconds:int>"
            + " | EXAT <unix-time-seconds:time> | PXAT <unix-time-milliseconds:time>";

    /** The ways to give an expiry time. */
    public enum Form {
        EX(1000, true),
        PX(1, true),
        EXAT(1000, false),
        PXAT(1, false);

        private static final Form[] ALL = values();

        private final String option = name().toLowerCase(Locale.ROOT);
        private final int millisPerUnit;
        private final boolean relative;

        Form(int millisPerUnit, boolean relative) {
            this.millisPerUnit = millisPerUnit;
            this.relative = relative;
        }

        /** The number in a command's usage. */
        public String usage() {
            String unit = millisPerUnit == 1 ? "milliseconds" : "seconds";
            return relative ? "<" + unit + ":int>" : "<unix-time-" + unit + ":time>";
        }

        public boolean isRelative() {
            return relative;
        }

        /** The form that an option names, or null. */
        public static @Nullable Form of(Bytes word) {
            for (Form form : ALL) {
                if (word.is(form.option)) {
                    return form;
                }
            }
            return null;
        }

        /** The deadline for {@code amount}. It is never {@link Table#NEVER}. */
        public long deadline(long amount, long now, String command) {
            try {
                long millis = Math.addExact(Math.multiplyExact(amount, millisPerUnit), relative ? now : 0);
                return Math.min(Math.max(millis, 0), Table.NEVER - 1);
            } catch (ArithmeticException e) {
                throw Errors.invalidExpireTime(command);
            }
        }

        /** As {@link #deadline}, for the commands that refuse zero and less. */
        public long positiveDeadline(long amount, long now, String command) {
            if (amount <= 0) {
                throw Errors.invalidExpireTime(command);
            }
            return deadline(amount, now, command);
        }

        /** The reverse of {@link #deadline}, rounded to the nearest unit. */
        public long amount(long deadline, long now) {
            long millis = Math.max(0, deadline - (relative ? now : 0));
            return millis / millisPerUnit + (millis % millisPerUnit * 2 >= millisPerUnit ? 1 : 0);
        }
    }

    private static final CommandException NOT_A_TIMEOUT = Errors.of("timeout is not a float or out of range");

    private Deadlines() {}

    /** The end of a blocking command's time-out in seconds, where zero means none. */
    public static long afterSeconds(Session client, Args args, int index) {
        BigDecimal seconds = Decimals.parse(args.at(index), NOT_A_TIMEOUT);
        return after(
                client,
                seconds == null
                        ? args.doubleAt(index)
                        : Math.ceil(seconds.movePointRight(3).doubleValue()));
    }

    /** The end of a blocking command's time-out in milliseconds, where zero means none. */
    public static long afterMillis(Session client, Args args, int index) {
        return after(
                client, (double) Numbers.parse(args.at(index), Errors.of("timeout is not an integer or out of range")));
    }

    private static long after(Session client, double millis) {
        if (millis < 0) {
            throw Errors.of("timeout is negative");
        }
        if (millis >= (double) (Long.MAX_VALUE - client.now())) {
            throw Errors.of("timeout is out of range");
        }
        return millis == 0 ? Table.NEVER : client.now() + (long) millis;
    }
}
