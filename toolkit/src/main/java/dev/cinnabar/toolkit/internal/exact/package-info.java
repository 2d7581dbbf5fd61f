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
 *
 * <p>The codec is the toolkit's own, and not a library such as Apache Fory. Finding unloaded Hibernate associations,
 * values that cannot be stored and values that need no copy already takes a walk of each object's fields. Encoding in
 * that walk needs no further dependency or JVM flag, and prints no warning on Java 25.
 */
@NullMarked
package dev.cinnabar.toolkit.internal.exact;

import org.jspecify.annotations.NullMarked;
