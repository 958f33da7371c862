package dev.cadastre.internal.sql;

import java.util.List;
import org.apache.iceberg.types.Type;
import org.jspecify.annotations.Nullable;

/** A parsed statement shell. Queries and expressions inside it stay text, for DuckDB. */
sealed interface Statement {
  /** What CREATE does when the name is taken. */
  enum IfExists {
    FAIL,
    SKIP,
    REPLACE
  }

  /**
   * A column definition.
   *
   * @param path the column's name, after those of the structs that hold it
   * @param spelling the type's name as typed, in lower case: Hive hashes a varchar unlike a string
   */
  record Column(
      List<String> path, Type type, String spelling, boolean required, @Nullable String comment) {
    String name() {
      return String.join(".", path);
    }
  }

  /** A column under an Iceberg transform, such as {@code identity} or {@code bucket[16]}. */
  record Transformed(String column, String transform) {}

  record Ordering(String column, boolean descending, boolean nullsFirst) {}

  /** {@code CLUSTER BY}: keys, or {@code AUTO}, or with neither, {@code NONE}. */
  record Clustering(List<String> keys, boolean automatic) {}

  /** One item of {@code PARTITION (a = 1, b)}; without a value, the partition is dynamic. */
  record PartitionValue(String column, @Nullable String expression) {}

  /** A snapshot's id, or an expression for a moment. */
  record Version(String text, boolean isTime) {}

  /** Anything that returns rows and that DuckDB parses itself. */
  record Select(String sql) implements Statement {}

  /** MERGE, UPDATE or DELETE, which have a parser of their own. */
  record RowChange(String sql) implements Statement {}

  record CreateTable(
      List<String> table,
      IfExists ifExists,
      List<Column> columns,
      TableClauses clauses,
      @Nullable String query)
      implements Statement {}

  /**
   * INSERT.
   *
   * @param byName whether the query's columns are matched by name instead of by position
   * @param distributeBy expressions whose equal values must share a file
   * @param sortBy ORDER BY items for the rows inside each file
   */
  record Insert(
      List<String> table,
      boolean overwrite,
      List<PartitionValue> partition,
      List<String> columns,
      boolean byName,
      String query,
      List<String> distributeBy,
      List<String> sortBy)
      implements Statement {}

  record AlterTable(List<String> table, Alteration change) implements Statement {}

  record DropTable(List<String> table, boolean ifExists, boolean purge) implements Statement {}

  record Truncate(List<String> table) implements Statement {}

  record CreateView(List<String> view, IfExists ifExists, List<String> columns, String query)
      implements Statement {}

  record DropView(List<String> view, boolean ifExists) implements Statement {}

  record CreateNamespace(List<String> namespace, boolean ifNotExists) implements Statement {}

  record DropNamespace(List<String> namespace, boolean ifExists) implements Statement {}

  record Use(List<String> namespace) implements Statement {}

  /** SHOW TABLES, VIEWS or NAMESPACES. An empty namespace is the current one. */
  record ShowNames(Kind kind, List<String> namespace, String pattern) implements Statement {
    enum Kind {
      TABLES,
      VIEWS,
      NAMESPACES
    }
  }

  /** A question about one table. */
  record Show(Topic topic, List<String> table) implements Statement {
    enum Topic {
      COLUMNS,
      HISTORY,
      PARTITIONS,
      PROPERTIES,
      DEFINITION,
      TAGS,
      BRANCHES,
      REFS
    }
  }

  record Optimize(List<String> table, boolean full, @Nullable String where, List<String> zorder)
      implements Statement {}

  record Rollback(List<String> table, Version version) implements Statement {}

  /** SET, or with no value, RESET. */
  record Assign(String setting, @Nullable String value) implements Statement {}

  /** SET with no value, which shows the settings whose names start with a prefix. */
  record ShowSettings(String prefix) implements Statement {}
}
