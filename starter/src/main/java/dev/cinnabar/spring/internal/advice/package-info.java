/** Puts the guards and the cache into Spring's proxies and web handlers, in the right order. */
@NullMarked
package dev.cinnabar.spring.internal.advice;

import org.jspecify.annotations.NullMarked;
