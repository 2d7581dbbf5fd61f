package dev.cinnabar.server.internal.feature.acl;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Glob;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.engine.Command;
import dev.cinnabar.server.internal.engine.KeyAccess;
import dev.cinnabar.server.internal.engine.KeySpec;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The keys that a selector may read and write. */
final class KeyPatterns implements KeySpec.Visitor {
    private static final int READ = 1;
    private static final int WRITE = 2;

    private record Grant(Bytes pattern, int rights) {}

    private final List<Grant> grants = new ArrayList<>();
    private boolean all;

    // The request that is being checked. It is kept in fields, so that no visitor is allocated for each command.
    private @Nullable Args request;
    private int denied;

    KeyPatterns copy() {
        KeyPatterns copy = new KeyPatterns();
        copy.grants.addAll(grants);
        copy.all = all;
        return copy;
    }

    void reset(boolean allKeys) {
        grants.clear();
        all = allKeys;
    }

    /** Takes a rule such as {@code ~user:*} or {@code %R~log:*}. */
    void add(String rule) {
        if (all) {
            throw afterAll("keys", "patterns");
        }
        int tilde = rule.contains("~") ? rule.indexOf('~') : rule.length();
        int rights = switch (rule.substring(0, tilde).toUpperCase(Locale.ROOT)) {
            case "%R" -> READ;
            case "%W" -> WRITE;
            case "", "%RW", "%WR" -> READ | WRITE;
            default -> throw Rules.Fault.syntax();
        };
        Bytes pattern = Rules.bytes(rule.substring(Math.min(tilde + 1, rule.length())));
        for (int i = 0; i < grants.size(); i++) {
            if (grants.get(i).pattern.equals(pattern)) {
                grants.set(i, new Grant(pattern, rights | grants.get(i).rights));
                return;
            }
        }
        grants.add(new Grant(pattern, rights));
    }

    static Rules.Fault afterAll(String things, String list) {
        return new Rules.Fault(
                "Adding a pattern after the * pattern (or the 'all" + things + "' flag) is not valid and does"
                        + " not have any effect. Try 'reset" + things + "' to start with an empty list of " + list);
    }

    boolean permitsAll() {
        return all;
    }

    boolean allows(Bytes key, KeyAccess access) {
        return all || permits(key, access);
    }

    boolean readsAnyKey() {
        return all || grants.stream().anyMatch(grant -> (grant.rights & READ) != 0 && grant.pattern.is("*"));
    }

    /** The place of the first key that the request may not use; 0 if there is none. */
    int firstDenied(Command command, Args args) {
        if (all) {
            return 0;
        }
        request = args;
        denied = 0;
        command.findKeys(args, this);
        request = null;
        return denied;
    }

    @Override
    public void key(int index, KeyAccess access) {
        if (denied == 0
                && access != KeyAccess.CHANNEL
                && !permits(requireNonNull(request).at(index), access)) {
            denied = index;
        }
    }

    private boolean permits(Bytes key, KeyAccess access) {
        int needed = (access.reveals() ? READ : 0) | (access.changes() ? WRITE : 0);
        for (int i = 0; i < grants.size(); i++) {
            Grant grant = grants.get(i);
            if ((grant.rights & needed) == needed && Glob.matches(grant.pattern, key)) {
                return true;
            }
        }
        return false;
    }

    List<String> rules() {
        return all ? List.of("~*") : grants.stream().map(KeyPatterns::rule).toList();
    }

    private static String rule(Grant grant) {
        return (grant.rights == READ ? "%R~" : grant.rights == WRITE ? "%W~" : "~") + Rules.of(grant.pattern);
    }
}
