package dev.cadastre.internal.layout.learn;

import dev.cadastre.internal.layout.Key;
import dev.cadastre.internal.layout.Node;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Cuts a sort order into even runs, on as few keys as it can. */
record SortCutter(List<Key> keys) implements Cutter {
  @Override
  public Node cut(Cell cell, int parts, Grain grain) {
    if (parts <= 1) {
      return Node.leaf();
    }
    return border(cell, parts, grain)
        .map(border -> border.grow(cell, parts, grain, this))
        .orElse(Node.leaf());
  }

  private Optional<Border> border(Cell cell, int parts, Grain grain) {
    for (int used = 1; used <= keys.size(); used++) {
      Optional<Border> border = Border.nearMiddle(cell, keys.subList(0, used), parts, grain);
      if (border.isPresent() && (border.get().even() || used == keys.size())) {
        return border;
      }
    }
    List<Key> untied = new ArrayList<>(keys);
    untied.add(Key.POSITION);
    return Border.nearMiddle(cell, untied, parts, grain);
  }
}
