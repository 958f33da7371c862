package dev.cadastre;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import org.jspecify.annotations.Nullable;

/**
 * What an operation did or would do: as {@linkplain #as typed results} for programs, as text for
 * people, and as the named values of the command line's JSON output.
 */
public final class Report {
  private final String text;
  private final List<Object> results;
  private final Map<String, @Nullable Object> values;

  private Report(String text, Map<String, @Nullable Object> values, List<Object> results) {
    this.results = List.copyOf(results);
    this.text = text;
    this.values = Collections.unmodifiableMap(new LinkedHashMap<>(values));
  }

  public static Builder builder() {
    return new Builder();
  }

  /** A builder that starts with all that this report holds. */
  public Builder toBuilder() {
    Builder builder = new Builder().line(text);
    builder.values.putAll(values);
    builder.results.addAll(results);
    return builder;
  }

  public String text() {
    return text;
  }

  /**
   * The typed result that the text and the values were made from. Each method of {@link Cadastre}
   * says which types it gives.
   *
   * @throws NoSuchElementException unless the report has exactly one of that type
   */
  public <T> T as(Class<T> type) {
    List<T> found = all(type);
    if (found.size() != 1) {
      throw new NoSuchElementException(
          "The report has %s results of the type %s. Use all() for any number."
              .formatted(found.size(), type.getSimpleName()));
    }
    return found.get(0);
  }

  /** The results of a type, such as one for each table. */
  public <T> List<T> all(Class<T> type) {
    return results.stream().filter(type::isInstance).map(type::cast).toList();
  }

  /** Values in a stable order: numbers, strings, booleans, reports, and lists of those. */
  public Map<String, @Nullable Object> values() {
    return values;
  }

  public long count(String key) {
    return ((Number) value(key)).longValue();
  }

  public double number(String key) {
    return ((Number) value(key)).doubleValue();
  }

  public String string(String key) {
    return value(key).toString();
  }

  /** The nested reports under a key, such as {@code tables} in an explanation. */
  public List<Report> list(String key) {
    return ((List<?>) value(key)).stream().map(Report.class::cast).toList();
  }

  private Object value(String key) {
    Object value = values.get(key);
    if (value == null) {
      throw new NoSuchElementException("No value for '" + key + "' among " + values.keySet());
    }
    return value;
  }

  @Override
  public String toString() {
    return text.isEmpty() ? values.toString() : text;
  }

  /** Collects the lines and values of a report. */
  public static final class Builder {
    private final List<String> lines = new ArrayList<>();
    private final Map<String, @Nullable Object> values = new LinkedHashMap<>();

    private final List<Object> results = new ArrayList<>();

    private Builder() {}

    /** Adds a result for {@link Report#as}. */
    public Builder result(Object result) {
      results.add(result);
      return this;
    }

    public Builder line(String line) {
      lines.add(line);
      return this;
    }

    public Builder put(String key, @Nullable Object value) {
      values.put(key, value);
      return this;
    }

    public Report build() {
      return new Report(String.join("\n", lines), values, results);
    }
  }
}
