package dev.cadastre.internal.layout.learn;

import dev.cadastre.internal.layout.Cut;
import dev.cadastre.internal.layout.Key;
import dev.cadastre.internal.layout.Node;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A place where a cell can be cut in the order of some keys.
 *
 * @param leftParts how many of the cell's leaves the left side should get
 * @param even whether both sides then make leaves close to the mean size
 */
record Border(Cut cut, int leftParts, boolean even) {
  private static final double EVEN = 1.35;

  /** The border between values that best halves the parts, unless a side would be too small. */
  static Optional<Border> nearMiddle(Cell cell, List<Key> keys, int parts, Grain grain) {
    int size = cell.size();
    int half = parts / 2;
    int wanted = (int) Math.round((double) size * half / parts);
    int[] tied = cell.rows();
    int before = 0;
    int nextRow = -1;
    for (Key key : keys) {
      RankedColumn column = cell.sample().column(key.column());
      int[] ordinals = new int[tied.length];
      for (int i = 0; i < tied.length; i++) {
        ordinals[i] = column.ordinal(key, tied[i]);
      }
      int middle = Selection.nth(ordinals.clone(), Math.min(wanted - before, tied.length - 1));
      int[] equal = new int[tied.length];
      int equals = 0;
      int next = Integer.MAX_VALUE;
      for (int i = 0; i < tied.length; i++) {
        if (ordinals[i] < middle) {
          before++;
        } else if (ordinals[i] == middle) {
          equal[equals++] = tied[i];
        } else if (ordinals[i] < next) {
          next = ordinals[i];
          nextRow = tied[i];
        }
      }
      tied = Arrays.copyOf(equal, equals);
    }
    int after = before + tied.length;
    boolean beforeFits = Math.min(before, size - before) >= Math.max(1, grain.min());
    boolean afterFits = Math.min(after, size - after) >= Math.max(1, grain.min());
    if (beforeFits && (!afterFits || wanted - before <= after - wanted)) {
      return Optional.of(of(cutAt(cell, keys, tied[0]), before, size, parts));
    } else if (afterFits) {
      return Optional.of(of(cutAfter(cell, keys, tied[0], nextRow), after, size, parts));
    }
    return Optional.empty();
  }

  /** The cut that leaves a row and its ties on the left, and nothing higher. */
  private static Cut cutAfter(Cell cell, List<Key> keys, int row, int nextRow) {
    // The next row was the lowest on the keys up to the first that differs, and on no later one.
    int shared = 0;
    while (rank(cell, keys.get(shared), row) == rank(cell, keys.get(shared), nextRow)) {
      shared++;
    }
    return cutAt(cell, keys.subList(0, shared + 1), nextRow);
  }

  private static Cut cutAt(Cell cell, List<Key> keys, int row) {
    List<@Nullable Object> values = new ArrayList<>();
    for (Key key : keys) {
      int rank = rank(cell, key, row);
      values.add(rank == 0 ? null : cell.sample().column(key.column()).value(rank));
    }
    return new Cut(List.copyOf(keys), Collections.unmodifiableList(values));
  }

  private static int rank(Cell cell, Key key, int row) {
    return cell.sample().column(key.column()).ranks()[row];
  }

  private static Border of(Cut cut, int left, int size, int parts) {
    double mean = (double) size / parts;
    int leftParts = (int) Math.max(1, Math.min(parts - 1, Math.round(left / mean)));
    return new Border(
        cut,
        leftParts,
        isEven(left / mean / leftParts) && isEven((size - left) / mean / (parts - leftParts)));
  }

  private static boolean isEven(double ratio) {
    return ratio < EVEN && ratio > 1 / EVEN;
  }

  /** Makes this cut, and has each side cut further. */
  Node grow(Cell cell, int parts, Grain grain, Cutter cutter) {
    Cell.Halves halves = cell.split(cut);
    return new Node.Split(
        cut,
        cutter.cut(halves.left(), fitting(halves.left(), leftParts, grain), grain),
        cutter.cut(halves.right(), fitting(halves.right(), parts - leftParts, grain), grain));
  }

  private static int fitting(Cell cell, int parts, Grain grain) {
    int fewest = (int) Math.ceil(cell.size() / grain.max());
    return Math.max(fewest, Math.min(parts, (int) (cell.size() / Math.max(1, grain.min()))));
  }
}
