package dev.cadastre.internal.layout;

import java.io.Serializable;
import java.util.List;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Parts rows in two: those that order strictly before {@code values} on {@code keys} go left. Later
 * keys only settle ties on earlier ones, and most cuts have one key.
 */
public record Cut(List<Key> keys, List<@Nullable Object> values) implements Serializable {
  public boolean sendsLeft(IntFunction<@Nullable Object> row) {
    for (int i = 0; i < keys.size(); i++) {
      Key key = keys.get(i);
      Object own = row.apply(key.column());
      Object border = values.get(i);
      int order = own == null || border == null ? 0 : Values.compare(own, border);
      if ((own == null) != (border == null)) {
        return (own == null) == key.nullsFirst();
      } else if (order != 0) {
        return (order < 0) != key.descending();
      }
    }
    return false;
  }
}
