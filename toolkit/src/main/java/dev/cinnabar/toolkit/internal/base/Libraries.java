package dev.cinnabar.toolkit.internal.base;

import com.fasterxml.jackson.core.Version;
import com.fasterxml.jackson.databind.cfg.PackageVersion;

/** What the libraries can do at the versions that the application's dependency management chose. */
public final class Libraries {
    /** Lettuce 6.2 and later. */
    public static final boolean HAS_CREDENTIALS_PROVIDERS = has("io.lettuce.core.RedisCredentialsProvider");

    /** Lettuce 6.6 and later. */
    public static final boolean HAS_STREAMING_CREDENTIALS = has("io.lettuce.core.ClientOptions$ReauthenticateBehavior");

    private Libraries() {}

    private static boolean has(String className) {
        try {
            Class.forName(className, false, Libraries.class.getClassLoader());
            return true;
        } catch (ClassNotFoundException e) {
            return false;
        }
    }

    public static boolean hasJackson2(int minor) {
        Version version = PackageVersion.VERSION;
        return version.getMinorVersion() >= minor;
    }

    /** Otherwise the first sign would be a linkage error, far from its cause. */
    public static void requireSupported() {
        if (!has("io.lettuce.core.SslVerifyMode") || !hasJackson2(13)) {
            throw new IllegalStateException("Cinnabar needs Lettuce 6.1 and Jackson 2.13 or later, as Spring Boot 2.7"
                    + " has, but this application has an older " + (hasJackson2(13) ? "Lettuce" : "Jackson") + ".");
        }
    }
}
