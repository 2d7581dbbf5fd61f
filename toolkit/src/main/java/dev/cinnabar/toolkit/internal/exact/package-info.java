/**
 * The codec that gives back the object that was stored, starting at {@link
 * dev.cinnabar.toolkit.internal.exact.ExactFormats}.
 *
 * <p>Each class has a {@code Form}, which knows how to write, read and copy its objects; {@code Forms} picks it. {@code
 * GraphWriter}, {@code GraphReader} and {@code Copier} walk one value each and keep shared objects shared. They live for
 * one call, so there is no lock, pool or thread-local.
 *
 * <p>The application's classes are read field by field. The JDK's fields are closed, so its common types go through their
 * public methods, and the rest through Java serialization, one object at a time. That needs neither {@code Unsafe} nor a
 * JVM flag. Hibernate is not a dependency: its proxies and collections say how to detach them through the hooks of Java
 * serialization, which the forms honour.
 */
@NullMarked
package dev.cinnabar.toolkit.internal.exact;

import org.jspecify.annotations.NullMarked;
