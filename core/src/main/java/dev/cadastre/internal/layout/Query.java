package dev.cadastre.internal.layout;

/** The filter of a logged query on one table, and how often it ran. */
public record Query(Filter filter, double weight) {}
