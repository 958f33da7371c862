package dev.cadastre.internal.layout;

import java.io.Serializable;

/** A column that rows are ordered by. */
public record Key(int column, boolean descending, boolean nullsFirst) implements Serializable {
  /** A row's place in the input. It is unique, so it parts rows that tie on every real key. */
  public static final Key POSITION = ascending(-1);

  public static Key ascending(int column) {
    return new Key(column, false, true);
  }
}
