package dev.cadastre.internal.layout;

/** The part of a table's rows that a query must open on average, by file and by row group. */
public record Share(double files, double rowGroups) {}
