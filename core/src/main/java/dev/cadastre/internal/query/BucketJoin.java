package dev.cadastre.internal.query;

import dev.cadastre.internal.table.Session;
import java.util.Optional;
import java.util.List;
import dev.cadastre.internal.text.Sql;
import dev.cadastre.internal.text.Units;
import java.util.stream.IntStream;
import java.util.ArrayList;
import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.workload.Plan;
import dev.cadastre.internal.table.Workspace;
import java.util.Map;
import dev.cadastre.internal.table.Buckets;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.groupingBy;

/**
 * Joins two tables that are bucketed alike one pair of buckets at a time. The join becomes a union of
 * small joins, and DuckDB frees each one's hash table before it builds the next.
 */
final class BucketJoin {
  /** Roughly how much larger rows are in a hash table than in a Parquet file. */
  private static final int EXPANSION = 6;

  private static final int MOST_PAIRS = 256;

  private final Workspace workspace;
  private final JoinShape shape;
  private final Source left;
  private final Source right;
  private final List<Buckets> buckets = new ArrayList<>();
  private final String verdict;
  private int pairs;

  private BucketJoin(Workspace workspace, JoinShape shape, Source left, Source right) {
    this.workspace = workspace;
    this.shape = shape;
    this.left = left;
    this.right = right;
    this.verdict = obstacle().map(reason -> "Not joined bucket by bucket: " + reason + ".").orElseGet(() -> "Joined bucket by bucket, in " + Units.count(pairs, "pair") + ".");
  }

  /** The join of a query's first two tables, if one of them has buckets. */
  static Optional<BucketJoin> find(Workspace workspace, String sql, Names names) {
    JoinShape shape = names.sources().stream().allMatch(source -> source.table().buckets().isEmpty()) ? null : JoinShape.of(sql).orElse(null);
    Source left = shape == null ? null : names.source(shape.left()).filter(Source::isRead).orElse(null);
    Source right = shape == null ? null : names.source(shape.right()).filter(Source::isRead).orElse(null);
    return shape == null || left == null || right == null ? Optional.empty() : Optional.of(new BucketJoin(workspace, shape, left, right));
  }

  String verdict() {
    return verdict;
  }

  boolean isChosen() {
    return pairs > 0;
  }

  /** The query to run. Should the rewritten one differ in its columns, the original runs. */
  String apply(String sql) {
    if (!isChosen()) {
      return sql;
    }
    Duck duck = workspace.duck();
    List<String> lefts = byPair(left, buckets.get(0));
    List<String> rights = byPair(right, buckets.get(1));
    List<Duck.Column> columns = duck.describe(sql);
    String rewritten = shape.rewrite(left.table().schema(), right.table().schema(), lefts, rights);
    if (Plan.of(workspace, rewritten).error().filter(error -> error.matches("(?is).*(not found|ambiguous|syntax).*")).isPresent()) {
      return sql;
    }
    List<Duck.Column> actual = duck.describe(rewritten);
    if (!actual.stream().map(Duck.Column::type).toList().equals(columns.stream().map(Duck.Column::type).toList())) {
      return sql;
    }
    String select = IntStream.range(0, columns.size()).mapToObj(i -> "#" + (i + 1) + " AS " + Sql.name(columns.get(i).name())).collect(joining(", "));
    return "SELECT " + select + " FROM (" + rewritten + ")";
  }

  private List<String> byPair(Source source, Buckets spread) {
    Map<Integer, List<TableFile>> files = source.files().stream().collect(groupingBy(file -> Math.max(0, spread.ofFile().applyAsInt(file)) % pairs));
    return IntStream.range(0, pairs).mapToObj(pair -> source.select(files.getOrDefault(pair, List.of()))).toList();
  }

  private Optional<String> obstacle() {
    for (Source side : List.of(left, right)) {
      if (side.table().buckets().isEmpty()) {
        return Optional.of("'" + side.table().name() + "' has no buckets");
      }
    }
    for (Buckets first : left.table().buckets()) {
      for (Buckets second : right.table().buckets()) {
        if (buckets.isEmpty() && shape.equates(first.columns(), second.columns(), left.table().schema(), right.table().schema())) {
          buckets.addAll(List.of(first, second));
        }
      }
    }
    if (buckets.isEmpty()) {
      return Optional.of("the join does not set the two bucket keys equal");
    }
    int fewer = Math.min(buckets.get(0).count(), buckets.get(1).count());
    if (!buckets.get(0).scheme().equals(buckets.get(1).scheme())) {
      return Optional.of("one table uses " + buckets.get(0).scheme() + ", and the other " + buckets.get(1).scheme());
    } else if (buckets.get(0).count() % fewer != 0 || buckets.get(1).count() % fewer != 0) {
      return Optional.of("neither count of buckets, " + buckets.get(0).count() + " and " + buckets.get(1).count() + ", is a multiple of the other");
    } else if (hasStrays(left, buckets.get(0)) || hasStrays(right, buckets.get(1))) {
      return Optional.of("some files belong to no bucket; rewrite them first");
    }
    Optional<String> cost = shape.obstacle().or(this::cheaperPlain);
    pairs = cost.isPresent() ? 0 : IntStream.rangeClosed(1, MOST_PAIRS).filter(count -> fewer % count == 0).max().orElse(1);
    return cost;
  }

  private Optional<String> cheaperPlain() {
    String setting = workspace.session().get(Session.Setting.BUCKET_JOIN);
    long smaller = Math.min(inMemory(left), inMemory(right));
    if (setting.equals("auto") && smaller < workspace.memory() / 2) {
      return Optional.of("the smaller side, about " + Units.bytes(smaller) + ", fits in memory, where a plain join is faster (SET cadastre.bucket_join = always forces it)");
    }
    return setting.equals("never") ? Optional.of("cadastre.bucket_join is never") : Optional.empty();
  }

  private static long inMemory(Source side) {
    long columns = side.wanted().columns().size();
    long fromBytes = EXPANSION * TableFile.bytes(side.files()) * columns / side.table().schema().columns().size();
    return Math.max(fromBytes, TableFile.rows(side.files()) * (32 + 8 * columns));
  }

  private static boolean hasStrays(Source side, Buckets spread) {
    return side.files().stream().anyMatch(file -> spread.ofFile().applyAsInt(file) == Buckets.UNKNOWN);
  }
}
