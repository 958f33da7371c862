package dev.cadastre.internal.optimize;

import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.layout.Node;
import dev.cadastre.internal.layout.Routing;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.text.Units;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Files that are rewritten together and committed together.
 *
 * @param region a region of the layout's tree that holds all their rows
 * @param gain what the rewrite saves each query, in files of the target size
 * @param routing the cuts, if they are already known for exactly these files
 */
public record Group(
    Kind kind, List<TableFile> files, String region, double gain, @Nullable Routing routing) {
  /** What a group is rewritten for. */
  public enum Kind {
    /** All the files of a region, which are cut afresh. */
    CLUSTER("cluster"),
    /** Some files, which are merged and sent as deep into the layout as their size allows. */
    ROUTE("route new rows of"),
    /** Small or oversized files of a table without an order. */
    PACK("pack"),
    /** Files that are each written again without their deleted rows. */
    PURGE("fold deletes into"),
    /** Files of an earlier partitioning. */
    REPARTITION("repartition");

    private final String verb;

    Kind(String verb) {
      this.verb = verb;
    }
  }

  Group(Kind kind, List<TableFile> files, String region, double gain) {
    this(kind, files, region, gain, null);
  }

  /** The group that follows a place in a plan. */
  public static Optional<Group> after(List<Group> plan, int place) {
    return place + 1 < plan.size() ? Optional.of(plan.get(place + 1)) : Optional.empty();
  }

  public long bytes() {
    return TableFile.bytes(files);
  }

  /** The cuts that the rewrite starts from. A region that is rewritten whole forgets its own. */
  public Layout startingLayout(Layout layout) {
    boolean afresh =
        kind == Kind.CLUSTER && routing == null && layout.tree().at(region).isPresent();
    return afresh ? layout.withTree(layout.tree().with(region, Node.leaf())) : layout;
  }

  @Override
  public String toString() {
    return "%s %s (%s)"
        .formatted(kind.verb, Units.count(files.size(), "file"), Units.bytes(bytes()));
  }
}
