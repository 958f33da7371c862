package dev.cadastre.internal.layout;

import java.util.HexFormat;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;

/**
 * How a table's rows are arranged.
 *
 * @param id changes whenever files placed earlier no longer count as placed
 * @param keys the sort or curve keys; for a learned tree, the columns that its queries filter
 * @param queries a bounded digest of the log that the layout was chosen for, if any
 * @param tree the cuts between files; cuts below its leaves are made afresh by each write
 */
public record Layout(String id, Strategy strategy, List<Key> keys, List<Query> queries, Node tree) {
  /** No order: files are only brought to their target size. */
  public static final Layout PACKED =
      new Layout("0", Strategy.PACK, List.of(), List.of(), Node.leaf());

  /** The rule that makes new cuts. */
  public enum Strategy {
    PACK,
    SORT,
    ZORDER,
    HILBERT,
    TREE
  }

  /** A layout with a new id and no cuts yet. */
  public static Layout declared(Strategy strategy, List<Key> keys) {
    return new Layout(newId(), strategy, keys, List.of(), Node.leaf());
  }

  public static String newId() {
    return HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextInt());
  }

  public Layout withTree(Node newTree) {
    return new Layout(id, strategy, keys, queries, newTree);
  }

  /** Every column that routing by this layout reads. */
  public Set<Integer> columns() {
    Set<Integer> columns = new LinkedHashSet<>();
    keys.forEach(key -> columns.add(key.column()));
    queries.forEach(query -> query.filter().terms().forEach(term -> columns.add(term.column())));
    return columns;
  }
}
