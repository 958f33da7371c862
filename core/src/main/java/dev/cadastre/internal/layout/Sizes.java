package dev.cadastre.internal.layout;

/** The rows wanted in a file, and in a row group. */
public record Sizes(long fileRows, long blockRows) {}
