package dev.cadastre.internal.parquet;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.KeyValue;

/**
 * What wrote a Parquet file, as far as that changes what its values and statistics mean.
 *
 * @param library the footer's {@code created_by}
 * @param notes the footer's keys and values
 */
public record Producer(String library, Map<String, String> notes) {
  private static final Pattern VERSION = Pattern.compile("(\\d{1,4})\\.(\\d{1,2})");
  private static final String SPARK = "org.apache.spark.";

  static Producer of(FileMetaData footer) {
    Map<String, String> notes = new HashMap<>();
    for (KeyValue note :
        Objects.requireNonNullElse(footer.getKey_value_metadata(), List.<KeyValue>of())) {
      notes.put(note.getKey(), Objects.toString(note.getValue(), ""));
    }
    return new Producer(Objects.toString(footer.getCreated_by(), ""), notes);
  }

  /** Spark's timestamps are instants, and have no digit past the microsecond. */
  boolean isSpark() {
    return notes.containsKey(SPARK + "version")
        || notes.containsKey(SPARK + "sql.parquet.row.metadata");
  }

  /** Whether a timestamp whose type says nothing of zones was converted to UTC to be stored. */
  boolean storesInstants() {
    return isSpark() || notes.containsKey("writer.time.zone");
  }

  /** Whether it counted early days in the Julian calendar, as Java once did. */
  boolean usesJulianDays(FileColumn column) {
    if (!isSpark()) {
      return "false".equals(notes.get("writer.date.proleptic")) && !column.isInt96();
    }
    int version = version(notes.getOrDefault(SPARK + "version", ""));
    if (column.isInt96()) {
      return version < 301 || notes.containsKey(SPARK + "legacyINT96");
    }
    return version < 300 || notes.containsKey(SPARK + "legacyDateTime");
  }

  /** Whether it is Arrow's C++ writer, which pyarrow and pandas use, before a major release. */
  boolean isArrowBefore(int major) {
    return library.startsWith("parquet-cpp") && version(library) < 100 * major;
  }

  /** 3.5.1 gives 305, and a text without a version gives 0. */
  private static int version(String text) {
    Matcher version = VERSION.matcher(text);
    if (!version.find()) {
      return 0;
    }
    return 100 * Integer.parseInt(version.group(1)) + Integer.parseInt(version.group(2));
  }
}
