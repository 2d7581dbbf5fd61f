/** Auto-configuration and properties, for Spring Boot 3.5 and 4. */
@NullMarked
package dev.cinnabar.spring.autoconfigure;

import org.jspecify.annotations.NullMarked;
