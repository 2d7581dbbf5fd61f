package dev.cinnabar.shop;

import jakarta.validation.constraints.NotNull;
import java.util.UUID;

/** The browser names each attempt to buy, so that repeating it after a lost reply buys nothing more. */
record Attempt(@NotNull UUID requestId) {}
