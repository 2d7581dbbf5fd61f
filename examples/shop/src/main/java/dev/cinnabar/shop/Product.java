package dev.cinnabar.shop;

public record Product(long id, String name, String seller, String picture, int cents) {}
