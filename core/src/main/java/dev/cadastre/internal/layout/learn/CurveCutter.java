package dev.cadastre.internal.layout.learn;

import dev.cadastre.internal.layout.Key;
import dev.cadastre.internal.layout.Node;
import java.util.List;
import java.util.Optional;

/**
 * Cuts along a curve. Each cell is halved at its own median, so every key gets an equal share of
 * the cuts whatever its type or skew, and every leaf is one whole cell.
 */
record CurveCutter(List<Key> keys, Curve start) implements Cutter {
  @Override
  public Node cut(Cell cell, int parts, Grain grain) {
    if (parts <= 1) {
      return Node.leaf();
    }
    Curve curve = curveAt(cell);
    // A key that cannot part this cell passes its turn on; two rounds are sure to offer each key.
    for (int turn = 0; turn < 2 * keys.size(); turn++) {
      Key key = keys.get(curve.axis());
      Key directed =
          curve.highHalfFirst() ? new Key(key.column(), !key.descending(), !key.nullsFirst()) : key;
      Optional<Border> border = Border.nearMiddle(cell, List.of(directed), parts, grain);
      if (border.isPresent()) {
        return border.get().grow(cell, parts, grain, this);
      }
      curve = curve.into(true);
    }
    return new SortCutter(keys).cut(cell, parts, grain);
  }

  private Curve curveAt(Cell cell) {
    Curve curve = start;
    for (Cell.Turn turn : cell.path()) {
      int column = turn.cut().keys().get(0).column();
      for (int i = 0; i < 2 * keys.size() && keys.get(curve.axis()).column() != column; i++) {
        curve = curve.into(true);
      }
      curve = curve.into(turn.left());
    }
    return curve;
  }
}
