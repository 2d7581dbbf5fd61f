package dev.cinnabar.toolkit.internal.base;

/** Undoes a registration. */
@FunctionalInterface
public interface Registration {
    void cancel();
}
