package dev.cadastre.internal.load.value;

import static java.util.stream.Collectors.toSet;

import dev.cadastre.LoadOptions;
import dev.cadastre.internal.text.DateOrder;
import java.util.List;
import java.util.Set;

/**
 * How a file writes numbers and dates.
 *
 * @param markIsGiven whether the user gave the mark, so that no column may depart from it
 */
public record Conventions(
    Mark mark, boolean markIsGiven, DateOrder order, boolean orderIsGiven, boolean roundNanos) {
  /** What the options say; {@code otherwise} is the mark to assume until the values show one. */
  public static Conventions of(LoadOptions options, Mark otherwise) {
    return new Conventions(
        options.decimalMark().map(mark -> mark == '.' ? Mark.POINT : Mark.COMMA).orElse(otherwise),
        options.decimalMark().isPresent(),
        options
            .dayFirst()
            .map(first -> first ? DateOrder.DAY_FIRST : DateOrder.MONTH_FIRST)
            .orElse(DateOrder.UNKNOWN),
        options.dayFirst().isPresent(),
        options.roundNanos());
  }

  /** These conventions, with what is not given taken from the columns, where they agree. */
  public Conventions shownBy(List<Evidence> columns) {
    Set<Mark> marks = columns.stream().flatMap(column -> column.mark().stream()).collect(toSet());
    Set<DateOrder> orders =
        columns.stream().flatMap(column -> column.order().stream()).collect(toSet());
    return new Conventions(
        markIsGiven || marks.size() != 1 ? mark : marks.iterator().next(),
        markIsGiven,
        orderIsGiven || orders.size() != 1 ? order : orders.iterator().next(),
        orderIsGiven,
        roundNanos);
  }
}
