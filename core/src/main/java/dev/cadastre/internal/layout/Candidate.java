package dev.cadastre.internal.layout;

import java.util.List;

/** The best layout of one strategy, and what it reads of queries that it was not chosen for. */
public record Candidate(Layout.Strategy strategy, List<Key> keys, Share heldBack) {}
