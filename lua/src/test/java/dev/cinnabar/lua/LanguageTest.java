package dev.cinnabar.lua;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class LanguageTest {
    @ParameterizedTest
    @MethodSource("dev.cinnabar.lua.Scripts#cases")
    void programHasValkeysOutcome(Scripts.Case example) throws Exception {
        assertThat(Scripts.onLargeStack(() -> new Scripts().run(example.program())))
                .as(example.program())
                .isEqualTo(example.outcome());
        assertThat(Scripts.onLargeStack(() -> Scripts.translating().run(example.program())))
                .as("translated: %s", example.program())
                .isEqualTo(example.outcome());
    }
}
