/**
 * Auto-configuration and properties, for Spring Boot 3.2 and later.
 *
 * <p>A {@code spring.redis.*} property fails the start and names its replacement, but {@code spring.redis.redisson.*}
 * is allowed. Wrong credentials fail the start even with {@code start-while-down}. In tests, each application context
 * gets its own embedded server. {@code management.health.cinnabar.enabled=false} removes the health indicator.
 *
 * <p>Keys such as {@code #id} need the compiler's {@code -parameters}, which Spring Boot's plugins set. In Kotlin,
 * write a placeholder as {@code "\${name}"}. For ahead-of-time builds, the starter has hints for its scripts and
 * reflection, and for listeners' messages.
 */
@NullMarked
package dev.cinnabar.spring.autoconfigure;

import org.jspecify.annotations.NullMarked;
