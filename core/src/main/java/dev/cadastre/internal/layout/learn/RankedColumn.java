package dev.cadastre.internal.layout.learn;

import dev.cadastre.internal.layout.Key;
import dev.cadastre.internal.layout.Values;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One column of a sample, with each value replaced by its rank: 0 for null, then 1, 2, ... */
final class RankedColumn {
  private final Object[] dictionary;
  private final int[] ranks;
  private final int[] rowsBelow;

  private RankedColumn(Object[] dictionary, int[] ranks) {
    this.dictionary = dictionary;
    this.ranks = ranks;
    this.rowsBelow = new int[dictionary.length + 2];
    for (int rank : ranks) {
      rowsBelow[rank + 1]++;
    }
    for (int rank = 1; rank < rowsBelow.length; rank++) {
      rowsBelow[rank] += rowsBelow[rank - 1];
    }
  }

  static RankedColumn of(List<@Nullable Object> values) {
    // Hashing first means that only distinct values are sorted.
    Map<Object, Distinct> seen = new HashMap<>();
    @Nullable Distinct[] byRow = new Distinct[values.size()];
    int row = 0;
    for (Object value : values) {
      byRow[row++] = value == null ? null : seen.computeIfAbsent(value, Distinct::new);
    }
    Distinct[] sorted = seen.values().toArray(new Distinct[0]);
    Arrays.sort(sorted, (a, b) -> Values.compare(a.value, b.value));
    List<Object> dictionary = new ArrayList<>();
    for (Distinct distinct : sorted) {
      int count = dictionary.size();
      if (count == 0 || Values.compare(dictionary.get(count - 1), distinct.value) != 0) {
        dictionary.add(distinct.value);
      }
      distinct.rank = dictionary.size();
    }
    int[] ranks = new int[byRow.length];
    for (int i = 0; i < ranks.length; i++) {
      Distinct distinct = byRow[i];
      ranks[i] = distinct == null ? 0 : distinct.rank;
    }
    return new RankedColumn(dictionary.toArray(), ranks);
  }

  /** Each row's rank. Callers must not change it. */
  int[] ranks() {
    return ranks;
  }

  /** The highest rank, which is the number of distinct values. */
  int top() {
    return dictionary.length;
  }

  Object value(int rank) {
    return dictionary[rank - 1];
  }

  /** The lowest rank whose value is at least this one; past the top when there is none. */
  int ceiling(Object value) {
    int found = Arrays.binarySearch(dictionary, value, Values::compare);
    return found >= 0 ? found + 1 : -found;
  }

  /** The highest rank whose value is at most this one; 0 when there is none. */
  int floor(Object value) {
    int found = Arrays.binarySearch(dictionary, value, Values::compare);
    return found >= 0 ? found + 1 : -found - 1;
  }

  /** How many rows have a lower rank. */
  int rowsBelow(int rank) {
    return rowsBelow[rank];
  }

  /** The rank of the row at this place in ascending order, or of the nearest row with a value. */
  int rankAt(int place) {
    int low = 1;
    int high = top();
    while (low < high) {
      int middle = (low + high + 1) >>> 1;
      if (rowsBelow[middle] <= place) {
        low = middle;
      } else {
        high = middle - 1;
      }
    }
    return low;
  }

  /** A number that orders rows as the key does. Rows get even numbers. */
  int ordinal(Key key, int row) {
    return directed(key, ranks[row] == 0 ? 0 : 2 * ranks[row]);
  }

  /** The ordinal of any value, which is odd when it lies between those of the sample. */
  int ordinalOf(Key key, @Nullable Object value) {
    return directed(key, value == null ? 0 : floor(value) + ceiling(value));
  }

  private int directed(Key key, int doubledRank) {
    int end = 2 * top() + 2;
    if (doubledRank == 0) {
      return key.nullsFirst() ? 0 : end;
    }
    return key.descending() ? end - doubledRank : doubledRank;
  }

  private static final class Distinct {
    private final Object value;
    private int rank;

    Distinct(Object value) {
      this.value = value;
    }
  }
}
