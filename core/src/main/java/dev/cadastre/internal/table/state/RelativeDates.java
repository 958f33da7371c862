package dev.cadastre.internal.table.state;

import static java.util.stream.Collectors.joining;

import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.layout.Query;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;

/**
 * Keeps a learned layout's queries up to date where they ask for "the last week" and the like. The
 * property names the columns concerned, and the day that the stored queries were true on.
 */
public final class RelativeDates {
  public static final String PROPERTY = "cadastre.layout.relative";

  private static final Pattern FORMAT =
      Pattern.compile("v1 (\\S+) (\\d{1,9}) (\\d{1,9}(?:,\\d{1,9})*)");
  private static final long MICROS_A_DAY = 86_400_000_000L;

  private RelativeDates() {}

  /** The property's value for a layout that was learned today. */
  public static String write(Layout layout, Collection<Integer> columns, long today) {
    return "v1 "
        + layout.id()
        + " "
        + today
        + " "
        + columns.stream().map(String::valueOf).collect(joining(","));
  }

  /** How many of a type's units make a day; 0 for a type that is no date. */
  public static long unitsPerDay(Type type) {
    return switch (type.typeId()) {
      case DATE -> 1;
      case TIMESTAMP -> MICROS_A_DAY;
      case TIMESTAMP_NANO -> 1000 * MICROS_A_DAY;
      default -> 0;
    };
  }

  /** The filter with its dates on these columns moved by some days. */
  public static Filter shifted(
      Filter filter, Schema schema, Collection<Integer> columns, long days) {
    return filter.map(
        term -> {
          long shift =
              columns.contains(term.column())
                  ? days * unitsPerDay(schema.findType(term.column()))
                  : 0;
          if (shift != 0 && term instanceof Filter.Compare compare) {
            return new Filter.Compare(
                term.column(), compare.operator(), (Long) compare.value() + shift);
          }
          return shift != 0 && term instanceof Filter.In in
              ? new Filter.In(
                  term.column(),
                  in.values().stream().<Object>map(value -> (Long) value + shift).toList())
              : term;
        });
  }

  static Layout advance(Layout layout, Map<String, String> properties, Schema schema, long today) {
    Matcher stored = FORMAT.matcher(properties.getOrDefault(PROPERTY, ""));
    if (!stored.matches() || !stored.group(1).equals(layout.id())) {
      return layout;
    }
    long days = today - Long.parseLong(stored.group(2));
    List<Query> queries =
        layout.queries().stream()
            .map(
                query ->
                    new Query(
                        shifted(query.filter(), schema, columns(stored), days), query.weight()))
            .toList();
    return new Layout(layout.id(), layout.strategy(), layout.keys(), queries, layout.tree());
  }

  /** A layout that is stored again has been advanced to today. */
  static Optional<String> renewed(Layout layout, Map<String, String> properties, long today) {
    Matcher stored = FORMAT.matcher(properties.getOrDefault(PROPERTY, ""));
    if (!stored.matches() || !stored.group(1).equals(layout.id())) {
      return Optional.empty();
    }
    return Optional.of(write(layout, columns(stored), today));
  }

  private static List<Integer> columns(Matcher stored) {
    return Stream.of(stored.group(3).split(",", -1)).map(Integer::valueOf).toList();
  }
}
