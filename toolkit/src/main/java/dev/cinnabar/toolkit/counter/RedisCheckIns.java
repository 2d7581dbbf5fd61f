package dev.cinnabar.toolkit.counter;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.key.Key;
import dev.cinnabar.toolkit.internal.key.KeySpace;
import dev.cinnabar.toolkit.internal.protocol.Reply;
import java.time.LocalDate;
import java.time.YearMonth;
import java.time.ZoneId;
import java.util.List;

final class RedisCheckIns implements CheckIns {
    private final Redis redis;
    private final KeySpace space;
    private final String name;
    private final ZoneId zone;

    RedisCheckIns(Redis redis, String name, ZoneId zone) {
        this.redis = redis.refusingEviction("check-ins", false);
        this.name = requireNonNull(name);
        this.zone = requireNonNull(zone);
        space = redis.keys("check-in");
    }

    @Override
    public boolean checkIn(String user) {
        return checkIn(user, LocalDate.ofInstant(redis.clock().instant(), zone));
    }

    @Override
    public boolean checkIn(String user, LocalDate day) {
        return !redis.call("SETBIT", key(user, day.getYear()), day.getDayOfYear() - 1, 1)
                .asBoolean();
    }

    @Override
    public boolean hasCheckedIn(String user, LocalDate day) {
        return has(year(user, day.getYear()), day);
    }

    @Override
    public List<LocalDate> days(String user, YearMonth month) {
        byte[] year = year(user, month.getYear());
        return month.atDay(1)
                .datesUntil(month.plusMonths(1).atDay(1))
                .filter(day -> has(year, day))
                .toList();
    }

    @Override
    public int streak(String user) {
        LocalDate today = LocalDate.ofInstant(redis.clock().instant(), zone);
        byte[] year = year(user, today.getYear());
        int days = has(year, today) ? 1 : 0;
        for (LocalDate day = today.minusDays(1); ; day = day.minusDays(1)) {
            if (day.getDayOfYear() == day.lengthOfYear()) {
                year = year(user, day.getYear());
            }
            if (!has(year, day)) {
                return days;
            }
            days++;
        }
    }

    private byte[] year(String user, int year) {
        Reply bits = redis.lagTolerant().call("GET", key(user, year));
        return bits.isNil() ? new byte[0] : bits.asBytes();
    }

    private static boolean has(byte[] year, LocalDate day) {
        int bit = day.getDayOfYear() - 1;
        return bit / 8 < year.length && (year[bit / 8] & (0x80 >> (bit % 8))) != 0;
    }

    private Key key(String user, int year) {
        return space.key(name, user).child("year", Integer.toString(year));
    }
}
