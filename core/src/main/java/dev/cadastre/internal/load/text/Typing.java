package dev.cadastre.internal.load.text;

import dev.cadastre.CadastreException;
import dev.cadastre.LoadOptions;
import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.load.value.Conventions;
import dev.cadastre.internal.load.value.Evidence;
import dev.cadastre.internal.load.value.Reading;
import dev.cadastre.internal.load.value.ReadingSql;
import dev.cadastre.internal.text.Sql;
import dev.cadastre.internal.text.TextFiles;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.types.Type;

/**
 * Gives a file's values their types. A sample suggests a reading for each column, and one pass
 * applies it to every row. When a value does not fit, the column's misfits join the evidence and
 * the pass starts again, so a late surprise changes the reading or is reported, and a clean file is
 * read once.
 */
public final class Typing {
  private static final int SAMPLE_ROWS = 2_000;
  private static final int VALUE_SHOWN = 60;
  private static final Pattern NULL_LIKE =
      Pattern.compile("(?i)#?n/?a|null|nil|none|na[nt]|\\\\N|-|0000-00-00( 00:00:00)?");
  private static final Pattern MISFIT = Pattern.compile("^misfit in leaf (\\d+)");

  private final Duck duck;
  private final RawRows rows;
  private final LoadOptions options;
  private final ReadingSql sql;
  private final List<Shape.Leaf> leaves;
  private final Map<Shape.Leaf, Integer> numbers = new HashMap<>();

  private Typing(Duck duck, RawRows rows, LoadOptions options) {
    this.duck = duck;
    this.rows = rows;
    this.options = options;
    this.sql = new ReadingSql(duck);
    this.leaves = rows.shape().leaves().toList();
    leaves.forEach(leaf -> numbers.put(leaf, numbers.size()));
  }

  public static Staged stage(Duck duck, RawRows rows, LoadOptions options) {
    // Each value is read inside a CASE, where nothing can be shared. Looking for it would take
    // DuckDB time by the square of the columns.
    duck.execute("SET disabled_optimizers = 'common_subexpressions'");
    try {
      return new Typing(duck, rows, options).stage();
    } finally {
      duck.tidy("RESET disabled_optimizers");
    }
  }

  private Staged stage() {
    sample();
    String table = duck.newTable("input");
    while (true) {
      Conventions conventions = conventions();
      try {
        duck.execute("CREATE TEMP TABLE " + table + " AS " + typedRows(conventions));
      } catch (CadastreException e) {
        Matcher misfit = MISFIT.matcher(e.getMessage());
        if (!misfit.find()) {
          throw e;
        }
        reconsider(leaves.get(Integer.parseInt(misfit.group(1))));
        continue;
      }
      Type columns =
          ShapeSql.type(rows.shape(), leaf -> leaf.evidence().reading(conventions).type());
      return new Staged(table, columns.asStructType(), notices(conventions));
    }
  }

  private void sample() {
    StringJoiner texts = new StringJoiner(", ");
    List<Shape> columns = rows.shape().members();
    for (int i = 0; i < columns.size(); i++) {
      if (columns.get(i) instanceof Shape.Leaf) {
        texts.add("[c" + i + "]");
      } else {
        columns.get(i).leaves().forEach(leaf -> texts.add(ShapeSql.texts(rows.shape(), leaf)));
      }
    }
    duck.forEach(
        """
        SELECT leaf, text, min(n) AS first FROM (
          SELECT n, leaf, %s AS text FROM (
            SELECT n, unnest(range(%d)) AS leaf, unnest([%s]) AS texts
            FROM (SELECT row_number() OVER () - 1 AS n, * FROM (%s LIMIT %d))))
        WHERE text IS NOT NULL GROUP BY ALL ORDER BY first"""
            .formatted(orNull("unnest(texts[:20])"), leaves.size(), texts, rows.sql(), SAMPLE_ROWS),
        row ->
            leaves
                .get(row.getInt(1))
                .evidence()
                .see(new Evidence.Sighting(row.getString(2), row.getLong(3))));
  }

  private String typedRows(Conventions conventions) {
    StringJoiner columns = new StringJoiner(", ");
    for (int i = 0; i < rows.shape().members().size(); i++) {
      String value =
          ShapeSql.typed(
              rows.shape().members().get(i),
              "c" + i,
              (leaf, raw) -> typed(leaf, orNull(raw), conventions));
      columns.add(value + " AS " + Sql.name(rows.shape().names().get(i)));
    }
    return "SELECT " + columns + " FROM (" + rows.sql() + ")";
  }

  private String typed(Shape.Leaf leaf, String text, Conventions conventions) {
    String failure = "error('misfit in leaf " + numbers.get(leaf) + "')";
    String value = sql.value(leaf.evidence().reading(conventions), text, failure);
    return leaf.required() ? "coalesce(" + value + ", " + failure + ")" : value;
  }

  /** Adds a column's misfits to its evidence, and fails if that does not change its reading. */
  private void reconsider(Shape.Leaf leaf) {
    Reading reading = leaf.evidence().reading(conventions());
    String missing = leaf.required() ? " OR " + ReadingSql.isBlank(reading, "text") : "";
    List<Evidence.Sighting> first = new ArrayList<>();
    duck.forEach(
        """
        SELECT coalesce(text, ''), min(n) AS first FROM (
          SELECT n, %s AS text FROM (SELECT row_number() OVER () - 1 AS n, * FROM (%s)))
        WHERE %s%s GROUP BY ALL ORDER BY first"""
            .formatted(
                orNull("unnest(" + ShapeSql.texts(rows.shape(), leaf) + ")"),
                rows.sql(),
                sql.misfits(reading, "text"),
                missing),
        row -> {
          Evidence.Sighting misfit = new Evidence.Sighting(row.getString(1), row.getLong(2));
          leaf.evidence().see(misfit);
          if (first.isEmpty()) {
            first.add(misfit);
          }
        });
    if (leaf.evidence().reading(conventions()).equals(reading)) {
      Evidence.Sighting misfit = first.get(0);
      String text = TextFiles.strip(misfit.text());
      if (NULL_LIKE.matcher(text).matches()) {
        throw CadastreException.badInput(
            "%s: %s does not fit type %s. Pass --null %2$s if it stands for no value."
                .formatted(where(leaf, misfit), quote(text), reading.type()));
      }
      throw CadastreException.badInput(
          text.isEmpty()
              ? where(leaf, misfit) + ": the value is missing, but the column is NOT NULL."
              : where(leaf, misfit) + ": " + quote(text) + " " + reading.objection(text));
    }
  }

  private List<String> notices(Conventions conventions) {
    List<String> notices = new ArrayList<>();
    for (Shape.Leaf leaf : leaves) {
      for (Evidence.Remark remark : leaf.evidence().remarks(conventions)) {
        Evidence.Sighting value = remark.value();
        notices.add(where(leaf, value) + ": " + quote(value.text()) + " " + remark.text());
      }
    }
    return notices;
  }

  private Conventions conventions() {
    return Conventions.of(options, rows.mark())
        .shownBy(leaves.stream().map(Shape.Leaf::evidence).toList());
  }

  private String orNull(String text) {
    String result = text;
    for (String nullText : options.nullTexts()) {
      result = "nullif(" + result + ", " + Sql.string(nullText) + ")";
    }
    return result;
  }

  private String where(Shape.Leaf leaf, Evidence.Sighting sighting) {
    return rows.place().apply(sighting.row()) + ", column '" + leaf.path() + "'";
  }

  private static String quote(String text) {
    String shown = text.length() > VALUE_SHOWN ? text.substring(0, VALUE_SHOWN) + "..." : text;
    return "'" + shown.replaceAll("\\p{Cntrl}", "?") + "'";
  }
}
