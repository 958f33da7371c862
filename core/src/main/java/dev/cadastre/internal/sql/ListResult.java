package dev.cadastre.internal.sql;

import dev.cadastre.Report;
import dev.cadastre.Result;
import java.time.OffsetDateTime;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A result that is already in memory: a few rows, or a report. */
final class ListResult implements Result {
  private final List<String> columns;
  private final List<List<@Nullable Object>> rows;
  private final @Nullable Report report;
  private int current = -1;

  private ListResult(
      List<String> columns, List<List<@Nullable Object>> rows, @Nullable Report report) {
    this.columns = columns;
    this.rows = rows;
    this.report = report;
  }

  static Result of(List<String> columns, Stream<List<@Nullable Object>> rows) {
    return new ListResult(columns, rows.toList(), null);
  }

  static Result of(Report report) {
    return new ListResult(List.of(), List.of(), report);
  }

  static Result done(String message) {
    return of(Report.builder().line(message).put("message", message).build());
  }

  static List<@Nullable Object> row(@Nullable Object... values) {
    return Arrays.asList(values);
  }

  @Override
  public List<String> columns() {
    return columns;
  }

  @Override
  public List<String> types() {
    return IntStream.range(0, columns.size()).mapToObj(this::type).toList();
  }

  private String type(int column) {
    Object first =
        rows.stream().map(row -> row.get(column)).filter(Objects::nonNull).findFirst().orElse("");
    return first instanceof Long
        ? "BIGINT"
        : first instanceof Boolean
            ? "BOOLEAN"
            : first instanceof OffsetDateTime ? "TIMESTAMP WITH TIME ZONE" : "VARCHAR";
  }

  @Override
  public boolean next() {
    return ++current < rows.size();
  }

  @Override
  public @Nullable Object get(int column) {
    return rows.get(current).get(column);
  }

  @Override
  public Optional<Report> report() {
    return Optional.ofNullable(report);
  }

  @Override
  public void close() {
    current = rows.size();
  }
}
