package dev.cadastre;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import org.jspecify.annotations.Nullable;

/**
 * What an operation did or would do: as text for people, and as named values for programs. The
 * names are the keys of the command line's JSON output.
 */
public final class Report {
  private final String text;
  private final Map<String, @Nullable Object> values;

  private Report(String text, Map<String, @Nullable Object> values) {
    this.text = text;
    this.values = Collections.unmodifiableMap(new LinkedHashMap<>(values));
  }

  public static Builder builder() {
    return new Builder();
  }

  public String text() {
    return text;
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

    private Builder() {}

    public Builder line(String line) {
      lines.add(line);
      return this;
    }

    public Builder put(String key, @Nullable Object value) {
      values.put(key, value);
      return this;
    }

    public Report build() {
      return new Report(String.join("\n", lines), values);
    }
  }
}
