package dev.cadastre.internal.plan.condition;

import static java.time.format.DateTimeFormatter.BASIC_ISO_DATE;

import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.plan.Expr;
import dev.cadastre.internal.plan.SqlTypes;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.format.DateTimeParseException;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Comparisons of a date that is written as text, such as {@code strftime(ts, '%Y-%m') = ...}. */
record DateText(Preimage preimage) {
  private static final Map<String, Period> FORMATS =
      Map.of(
          "%Y", Period.YEAR,
          "%Y-%m", Period.MONTH,
          "%Y%m", Period.MONTH,
          "%Y-%m-%d", Period.DAY,
          "%Y%m%d", Period.DAY,
          "%Y/%m/%d", Period.DAY);

  Filter compare(Expr subject, Filter.Operator operator, String text) {
    Period period = period(subject);
    String digits = text.replaceAll("[-/]", "");
    // Text puts the year 10000 before 2000, which an estimate may ignore.
    boolean ordered = operator == Filter.Operator.EQUAL || preimage.zones().estimating();
    if (period == null || !ordered || !digits.matches(pattern(period))) {
      return Filter.all();
    }
    long first;
    try {
      LocalDate day = LocalDate.parse((digits + "0101").substring(0, 8), BASIC_ISO_DATE);
      first = day.toEpochDay() * Preimage.DAY.longValue();
    } catch (DateTimeParseException e) {
      return Filter.all();
    }
    BigDecimal start = BigDecimal.valueOf(first);
    BigDecimal end = BigDecimal.valueOf(period.next(first) - 1);
    Range range =
        switch (operator) {
          case EQUAL -> new Range(start, end);
          case AT_MOST, GREATER -> Range.of(operator, end, SqlTypes.TIMESTAMP);
          default -> Range.of(operator, start, SqlTypes.TIMESTAMP);
        };
    Expr moment = subject.argument(0);
    // DuckDB writes years before 1 and after 9999 in ways that match no four digits.
    return digits.startsWith("0") ? Filter.all() : preimage.local(moment, range);
  }

  static boolean isDate(Expr subject) {
    return subject.type().equals("VARCHAR") && period(subject) != null;
  }

  /** What the text of a date or a time is exact to, if the subject is such a text. */
  static @Nullable Period period(Expr subject) {
    if (subject.is("cast") && subject.argument(0).type().equals(SqlTypes.DATE)) {
      return Period.DAY;
    }
    return subject.is("strftime") ? FORMATS.get(String.valueOf(subject.argument(1).value())) : null;
  }

  private static String pattern(Period period) {
    return switch (period) {
      case YEAR -> "\\d{4}";
      case MONTH -> "\\d{6}";
      default -> "\\d{8}";
    };
  }
}
