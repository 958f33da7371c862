package dev.cadastre.internal.layout.learn;

import dev.cadastre.internal.layout.Cut;
import dev.cadastre.internal.layout.Key;
import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.layout.Node;
import dev.cadastre.internal.layout.Routing;
import dev.cadastre.internal.layout.Sizes;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Turns a layout and a sample of rows into the cuts that send each row to its file. */
public final class Router {
  /** A stored cut is not worth a file smaller than this share of the target... */
  private static final double SMALLEST_SIDE = 0.3;

  /** ...unless ignoring it would misplace more than this many files. */
  private static final double MOST_MISPLACED = 8;

  private final Layout layout;
  private final Cell all;
  private final Grain file;
  private final Grain block;
  private final List<Routing.PlannedFile> files = new ArrayList<>();
  private @Nullable Cutter cutter;

  /** A router for some rows of a sample, which stand for all of it. */
  Router(Layout layout, Cell all, Sizes sizes, boolean thorough) {
    Sample sample = all.sample();
    double kept = sample.size() == 0 ? 1 : (double) all.size() / sample.size();
    this.layout = layout;
    this.all = all;
    this.file = Grain.of(sample, sizes.fileRows(), thorough).times(kept);
    this.block =
        Grain.of(sample, sizes.blockRows(), thorough && file.parts(all.size()) < 8).times(kept);
  }

  /** Routes rows that all lie in one region of the layout's tree. Planned files may stay empty. */
  public static Routing route(Layout layout, String region, Sample sample, Sizes sizes) {
    return new Router(layout, Cell.of(sample), sizes, true).route(layout.tree(), region);
  }

  /** The layout with new cuts under those leaves of a region that the sample overfills. */
  public static Layout extend(Layout layout, String region, Sample sample, Sizes sizes) {
    return layout.withTree(new Router(layout, Cell.of(sample), sizes, true).extend(region));
  }

  Routing route(Node tree, String region) {
    files.clear();
    if (!all.sample().partitionFields().isEmpty()) {
      Node partitioned = divide(all, all.sample().partitionFields());
      return new Routing(partitioned, List.copyOf(files));
    }
    String known = reachable(tree, region);
    Node routed = follow(tree.at(known).orElseThrow(), known, enter(tree, known));
    return new Routing(routed, List.copyOf(files));
  }

  /** Cuts until each cell is one partition, then lays each out by itself. */
  private Node divide(Cell cell, List<Integer> fields) {
    if (fields.isEmpty() || cell.size() == 0) {
      return addFiles(cut(cell, file), "", cell);
    }
    Optional<Border> border =
        Border.nearMiddle(
            cell, List.of(Key.ascending(fields.get(0))), 2, new Grain(1, 1, 1, false));
    if (border.isEmpty()) {
      return divide(cell, fields.subList(1, fields.size()));
    }
    Cell.Halves halves = cell.split(border.get().cut());
    return new Node.Split(
        border.get().cut(), divide(halves.left(), fields), divide(halves.right(), fields));
  }

  Node extend(String region) {
    Node tree = layout.tree();
    if (!all.sample().partitionFields().isEmpty()) {
      return tree;
    }
    String known = reachable(tree, region);
    return tree.with(known, extend(tree.at(known).orElseThrow(), enter(tree, known)));
  }

  private Node extend(Node stored, Cell cell) {
    if (!(stored instanceof Node.Split split)) {
      return storable(cutFiles(cell));
    } else if (!isSampled(split.cut())) {
      return stored;
    }
    Cell.Halves halves = cell.split(split.cut());
    return new Node.Split(
        split.cut(), extend(split.left(), halves.left()), extend(split.right(), halves.right()));
  }

  private static Node storable(Node node) {
    return node instanceof Node.Split split && !split.cut().keys().contains(Key.POSITION)
        ? new Node.Split(split.cut(), storable(split.left()), storable(split.right()))
        : Node.leaf();
  }

  private static String reachable(Node tree, String region) {
    return tree.at(region).isPresent()
        ? region
        : reachable(tree, region.substring(0, region.length() - 1));
  }

  /** All the rows, as a cell that knows the cuts above its region. */
  private Cell enter(Node tree, String region) {
    Cell cell = all;
    for (int depth = 0; depth < region.length(); depth++) {
      Cut cut = ((Node.Split) tree.at(region.substring(0, depth)).orElseThrow()).cut();
      if (isSampled(cut)) {
        cell = cell.past(new Cell.Turn(cut, region.charAt(depth) == '0'));
      }
    }
    return cell;
  }

  private Node follow(Node stored, String region, Cell cell) {
    if (stored instanceof Node.Split split && isSampled(split.cut()) && cell.size() > 0) {
      Cell.Halves halves = cell.split(split.cut());
      Cell left = halves.left();
      Cell right = halves.right();
      if (cell.sample().isWhole() && left.size() == 0) {
        return follow(split.right(), region + '1', right);
      } else if (cell.sample().isWhole() && right.size() == 0) {
        return follow(split.left(), region + '0', left);
      } else if (cell.size() > MOST_MISPLACED * file.target() || (fits(left) && fits(right))) {
        return new Node.Split(
            split.cut(),
            follow(split.left(), region + '0', left),
            follow(split.right(), region + '1', right));
      }
    }
    return addFiles(cutFiles(cell), region, cell);
  }

  private boolean fits(Cell side) {
    return side.size() == 0 || side.size() >= SMALLEST_SIDE * file.target();
  }

  private boolean isSampled(Cut cut) {
    return cut.keys().stream().allMatch(key -> all.sample().has(key.column()));
  }

  private Node cutFiles(Cell cell) {
    // A stored leaf may be large on purpose, because few queries read it.
    boolean settled = !cell.path().isEmpty() && cell.size() <= Grain.LARGEST * file.target();
    return settled ? Node.leaf() : cut(cell, file);
  }

  private Node addFiles(Node node, String region, Cell cell) {
    if (node instanceof Node.Split split) {
      Cell.Halves halves = cell.split(split.cut());
      return new Node.Split(
          split.cut(),
          addFiles(split.left(), region, halves.left()),
          addFiles(split.right(), region, halves.right()));
    }
    Node blocks = cut(cell, block);
    files.add(new Routing.PlannedFile(region, blocks.leaves()));
    return blocks;
  }

  private Node cut(Cell cell, Grain grain) {
    int parts = grain.parts(cell.size());
    if (parts == 1) {
      return Node.leaf();
    } else if (cutter == null) {
      cutter = Cutter.of(layout, all.sample());
    }
    return cutter.cut(cell, parts, grain);
  }
}
