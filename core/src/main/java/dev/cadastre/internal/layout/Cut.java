package dev.cadastre.internal.layout;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Parts rows in two: those that order strictly before {@code values} on {@code keys} go left. Later
 * keys only settle ties on earlier ones, and most cuts have one key.
 */
public record Cut(List<Key> keys, List<@Nullable Object> values) {}
