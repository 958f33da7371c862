package dev.cadastre;

/** A table that an operation on several could not finish. The others went on. */
public record TableFailure(String table, String message) {}
