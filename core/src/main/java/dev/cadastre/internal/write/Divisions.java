package dev.cadastre.internal.write;

import static dev.cadastre.CadastreException.badInput;
import static java.util.stream.Collectors.joining;

import dev.cadastre.CadastreException;
import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.engine.DuckTypes;
import dev.cadastre.internal.engine.DuckValues;
import dev.cadastre.internal.engine.Rows;
import dev.cadastre.internal.text.Units;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The combinations of divider values that some rows have, numbered from 0. */
public final class Divisions {
  /** The rows that share their divider values. */
  public record Division(List<@Nullable Object> values, long rows) {}

  private final List<Division> all;
  private final String numbered;

  private Divisions(List<Division> all, String numbered) {
    this.all = all;
    this.numbered = numbered;
  }

  /** Finds the divisions, and refuses more than {@code limit} of them. */
  public static Divisions of(Duck duck, Rows rows, List<Arrangement.Divider> dividers, long limit) {
    if (dividers.isEmpty()) {
      return new Divisions(
          List.of(new Division(List.of(), rows.count())),
          "SELECT *, 0 AS division FROM (" + rows.sql() + ")");
    }
    List<Integer> places = IntStream.range(0, dividers.size()).boxed().toList();
    String keyed =
        "SELECT *, %s FROM (%s)"
            .formatted(
                places.stream().map(i -> key(dividers.get(i)) + " AS d" + i).collect(joining(", ")),
                rows.sql());
    String keys = places.stream().map(i -> "d" + i).collect(joining(", "));
    String table =
        duck.keep(
            "divisions",
            "SELECT row_number() OVER (ORDER BY %1$s) - 1 AS division, count(*) AS size, %1$s FROM (%2$s) GROUP BY %1$s"
                .formatted(keys, keyed));
    long count = duck.rowsOf("FROM " + table);
    if (count > limit) {
      throw tooMany(duck, table, dividers, count, limit);
    }
    List<Division> all =
        duck.list(
            "SELECT size, " + keys + " FROM " + table + " ORDER BY division",
            row -> read(row, dividers));
    String equal =
        places.stream()
            .map(i -> "r.d%1$s IS NOT DISTINCT FROM d.d%1$s".formatted(i))
            .collect(joining(" AND "));
    return new Divisions(
        all,
        count == 1
            ? "SELECT *, 0 AS division FROM (" + rows.sql() + ")"
            : "SELECT r.*, d.division FROM (%s) r JOIN %s d ON %s".formatted(keyed, table, equal));
  }

  public List<Division> all() {
    return all;
  }

  /** The rows, with their division's number in the column {@code division}. */
  public String numbered() {
    return numbered;
  }

  /** Grouping takes 0.0 and -0.0 for one value, but they are two partitions. */
  private static String key(Arrangement.Divider divider) {
    return DuckTypes.isFloating(divider.type())
        ? "CAST(" + divider.expression() + " AS VARCHAR)"
        : divider.expression();
  }

  private static Division read(ResultSet row, List<Arrangement.Divider> dividers)
      throws SQLException {
    List<@Nullable Object> values = new ArrayList<>();
    for (Arrangement.Divider divider : dividers) {
      int column = values.size() + 2;
      String text = DuckTypes.isFloating(divider.type()) ? row.getString(column) : null;
      values.add(
          text == null
              ? DuckValues.read(divider.type(), row, column)
              : Double.valueOf(text.replace("inf", "Infinity").replaceFirst("-?nan", "NaN")));
    }
    return new Division(values, row.getLong(1));
  }

  private static CadastreException tooMany(
      Duck duck, String table, List<Arrangement.Divider> dividers, long count, long limit) {
    String worst = "";
    long most = 0;
    for (int i = 0; i < dividers.size(); i++) {
      long distinct = duck.count("SELECT count(DISTINCT d" + i + ") FROM " + table);
      worst = distinct > most ? dividers.get(i).name() : worst;
      most = Math.max(most, distinct);
    }
    return badInput(
        ("This write would create %s, more than the limit of %s, because '%s' has %s. Nothing was written."
                + " Partition by something coarser, such as months(...) of a time or bucket(16, ...) of a key, and"
                + " CLUSTER BY that column instead; or raise the limit with SET cadastre.max_partitions = %s.")
            .formatted(
                Units.count(count, "partition"),
                Units.number(limit),
                worst,
                Units.count(most, "value"),
                count));
  }
}
