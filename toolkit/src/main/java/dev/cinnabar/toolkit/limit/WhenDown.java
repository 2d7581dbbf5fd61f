package dev.cinnabar.toolkit.limit;

/** What a limiter does when Redis gives no answer, or is out of memory. */
public enum WhenDown {
    /** Throws the exception, for the caller to decide. This is the default. */
    THROW,
    /** Allows every request, for limits that only keep usage fair. */
    ALLOW,
    /** Refuses every request, for limits that guard something, such as login attempts. */
    REFUSE
}
