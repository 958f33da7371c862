package dev.cadastre.internal.load.value;

/** What a file's format says of a column's values, beside their text. */
public enum Origin {
  /** Nothing: any type may be guessed. */
  BARE,
  /** They were written as strings, which stay text unless they are dates or times. */
  QUOTED,
  /** They were written as numbers, so a point is their decimal mark. */
  NUMERIC
}
