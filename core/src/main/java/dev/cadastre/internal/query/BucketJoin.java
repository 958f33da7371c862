package dev.cadastre.internal.query;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import dev.cadastre.internal.catalog.Workspace;
import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.plan.Plan;
import dev.cadastre.internal.session.Session;
import dev.cadastre.internal.table.Buckets;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.text.Sql;
import dev.cadastre.internal.text.Units;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Joins two tables that are bucketed alike one pair of buckets at a time, with memory for just that
 * pair.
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
  private @Nullable JoinSplit split;

  private BucketJoin(Workspace workspace, String sql, JoinShape shape, Source left, Source right) {
    this.workspace = workspace;
    this.shape = shape;
    this.left = left;
    this.right = right;
    this.verdict =
        obstacle()
            .or(() -> split(sql))
            .map(reason -> "Not joined bucket by bucket: " + reason + ".")
            .orElseGet(() -> "Joined bucket by bucket, in " + Units.count(pairs, "pair") + ".");
  }

  /** The join of a query's first two tables, if one of them has buckets. */
  static Optional<BucketJoin> find(Workspace workspace, String sql, Names names) {
    JoinShape shape =
        names.sources().stream().allMatch(source -> source.table().buckets().isEmpty())
            ? null
            : JoinShape.of(sql).orElse(null);
    Source left =
        shape == null ? null : names.source(shape.left()).filter(Source::isRead).orElse(null);
    Source right =
        shape == null ? null : names.source(shape.right()).filter(Source::isRead).orElse(null);
    return shape == null || left == null || right == null
        ? Optional.empty()
        : Optional.of(new BucketJoin(workspace, sql, shape, left, right));
  }

  String verdict() {
    return verdict;
  }

  boolean isChosen() {
    return split != null;
  }

  /** Runs the pairs, and returns the query that finishes the work. */
  String apply(String sql) {
    if (split == null) {
      return sql;
    }
    Duck duck = workspace.duck();
    List<String> lefts = byPair(left, buckets.get(0));
    List<String> rights = byPair(right, buckets.get(1));
    String joined = duck.keep("joined", split.ofPair(lefts.get(0), rights.get(0)));
    for (int pair = 1; pair < pairs; pair++) {
      duck.execute("INSERT INTO " + joined + " " + split.ofPair(lefts.get(pair), rights.get(pair)));
    }
    List<Duck.Column> columns = duck.describe(sql);
    String select =
        IntStream.range(0, columns.size())
            .mapToObj(i -> "#" + (i + 1) + " AS " + Sql.name(columns.get(i).name()))
            .collect(joining(", "));
    return "SELECT " + select + " FROM (" + split.ofAll(joined) + "\n)";
  }

  /** Splits the query, unless the parts would not plan or would give other columns. */
  private Optional<String> split(String sql) {
    Duck duck = workspace.duck();
    JoinSplit parts = new JoinSplit(duck, shape, left.table().schema(), right.table().schema());
    String whole =
        parts.ofAll("(" + parts.ofPair("FROM " + left.sqlName(), "FROM " + right.sqlName()) + ")");
    Function<String, List<String>> types =
        query -> duck.describe(query).stream().map(Duck.Column::type).toList();
    split =
        Plan.of(workspace, whole).error().isEmpty() && types.apply(whole).equals(types.apply(sql))
            ? parts
            : null;
    return split == null ? Optional.of("the query cannot be split by bucket") : Optional.empty();
  }

  private List<String> byPair(Source source, Buckets spread) {
    Map<Integer, List<TableFile>> files =
        source.files().stream()
            .collect(groupingBy(file -> Math.max(0, spread.ofFile().applyAsInt(file)) % pairs));
    return IntStream.range(0, pairs)
        .mapToObj(pair -> source.select(files.getOrDefault(pair, List.of())))
        .toList();
  }

  private Optional<String> obstacle() {
    for (Source side : List.of(left, right)) {
      if (side.table().buckets().isEmpty()) {
        return Optional.of("'" + side.table().name() + "' has no buckets");
      }
    }
    for (Buckets first : left.table().buckets()) {
      for (Buckets second : right.table().buckets()) {
        if (buckets.isEmpty()
            && shape.equates(
                first.columns(), second.columns(), left.table().schema(), right.table().schema())) {
          buckets.addAll(List.of(first, second));
        }
      }
    }
    if (buckets.isEmpty()) {
      return Optional.of("the join does not set the two bucket keys equal");
    }
    int fewer = Math.min(buckets.get(0).count(), buckets.get(1).count());
    if (!buckets.get(0).scheme().equals(buckets.get(1).scheme())) {
      return Optional.of(
          "one table uses "
              + buckets.get(0).scheme()
              + ", and the other "
              + buckets.get(1).scheme());
    } else if (buckets.get(0).count() % fewer != 0 || buckets.get(1).count() % fewer != 0) {
      return Optional.of(
          "neither count of buckets, "
              + buckets.get(0).count()
              + " and "
              + buckets.get(1).count()
              + ", is a multiple of the other");
    } else if (hasStrays(left, buckets.get(0)) || hasStrays(right, buckets.get(1))) {
      return Optional.of("some files belong to no bucket; rewrite them first");
    }
    pairs =
        IntStream.rangeClosed(1, MOST_PAIRS).filter(count -> fewer % count == 0).max().orElse(1);
    return shape.obstacle().or(this::cheaperPlain);
  }

  private Optional<String> cheaperPlain() {
    String setting = workspace.session().get(Session.Setting.BUCKET_JOIN);
    long smaller = Math.min(inMemory(left), inMemory(right));
    if (setting.equals("auto") && smaller < workspace.duck().memory() / 2) {
      return Optional.of(
          "the smaller side, about "
              + Units.bytes(smaller)
              + ", fits in memory, where a plain join is faster (SET cadastre.bucket_join = always forces it)");
    }
    return setting.equals("never")
        ? Optional.of("cadastre.bucket_join is never")
        : Optional.empty();
  }

  private static long inMemory(Source side) {
    long columns = side.columns().size();
    long fromBytes =
        EXPANSION
            * TableFile.bytes(side.files())
            * columns
            / side.table().schema().columns().size();
    return Math.max(fromBytes, TableFile.rows(side.files()) * (32 + 8 * columns));
  }

  private static boolean hasStrays(Source side, Buckets spread) {
    return side.files().stream()
        .anyMatch(file -> spread.ofFile().applyAsInt(file) == Buckets.UNKNOWN);
  }
}
