package dev.cadastre.internal.load.value;

import org.apache.iceberg.types.Type;
import org.jspecify.annotations.Nullable;

/**
 * One way to read text as a type. Values in their usual form are cast by DuckDB; the rest pass
 * through {@link #canonical}, since DuckDB's own casts round, truncate and guess.
 */
public sealed interface Reading permits NumberReading, MomentReading, PlainReading {
  Type type();

  /** The value in a form that DuckDB casts exactly, or null when it does not fit. */
  @Nullable String canonical(String text);

  /** A SQL condition, true only of text that DuckDB casts exactly as it stands. */
  String isUsual(String text);

  /** Why a value does not fit, and what to do: the end of a sentence that starts with the value. */
  String objection(String text);
}
