package dev.cadastre.internal.layout.learn;

import dev.cadastre.internal.layout.Key;
import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.layout.Node;
import java.util.List;

/** A strategy's rule for making new cuts. */
interface Cutter {
  /** Cuts a cell into about {@code parts} leaves. */
  Node cut(Cell cell, int parts, Grain grain);

  static Cutter of(Layout layout, Sample sample) {
    List<Key> keys = layout.keys().stream().filter(key -> sample.has(key.column())).toList();
    if (keys.isEmpty()) {
      return new SortCutter(keys);
    }
    return switch (layout.strategy()) {
      case PACK, SORT -> new SortCutter(keys);
      case ZORDER -> new CurveCutter(keys, Curve.zOrder(keys.size()));
      case HILBERT -> new CurveCutter(keys, Curve.hilbert(keys.size()));
      case TREE -> new TreeLearner(sample, keys, layout.queries());
    };
  }
}
