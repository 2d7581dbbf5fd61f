package dev.cinnabar.toolkit.board;

/** A member's place on a board. The best rank is 1. */
public record Standing(String member, long score, long rank) {}
