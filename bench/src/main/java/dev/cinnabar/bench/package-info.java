/** Benchmarks. {@code bench/toolkit name} runs the class {@code NameBench}. */
@NullMarked
package dev.cinnabar.bench;

import org.jspecify.annotations.NullMarked;
