package dev.cadastre.internal.erase;

import static java.util.Objects.requireNonNull;

import dev.cadastre.CadastreException;
import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.engine.DuckValues;
import dev.cadastre.internal.parquet.FileColumn;
import dev.cadastre.internal.parquet.ParquetFile;
import dev.cadastre.internal.table.Inventory;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.text.Sql;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.TreeMap;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * Looks for the subjects of an erasure in files as they lie in storage. It reads every row, masked
 * or not, and trusts no partition, bound, statistic or bloom filter.
 */
final class RowSearch {
  private static final int FILES_AT_ONCE = 64;
  private static final String SKIPPING =
      "filter_pushdown,statistics_propagation,join_filter_pushdown";

  private final LakeTable table;
  private final Subjects subjects;
  private final Duck duck;
  private final Map<String, Finding> findings = new HashMap<>();

  /** A file to search. {@code entry} is what a manifest says of it, if one names it. */
  record Target(String location, long size, Inventory.@Nullable Stored entry) {
    static Target of(Inventory.Stored file) {
      return new Target(file.location(), file.bytes(), file);
    }
  }

  /**
   * What a file holds.
   *
   * @param obstacle why the file cannot be cleared, if it cannot
   * @param otherColumns whether it lacks a column of the condition, and has one that the table lost
   */
  record Finding(long rows, @Nullable String obstacle, boolean lacksColumn, boolean otherColumns) {
    static final Finding NOTHING = new Finding(0, null, false, false);

    static Finding unsearchable(String why) {
      return new Finding(0, why, false, false);
    }
  }

  RowSearch(LakeTable table, Subjects subjects) {
    this.table = table;
    this.subjects = subjects;
    this.duck = table.host().duck();
  }

  /** A finding for each file. Files never change, so each is read once. */
  Map<String, Finding> search(Collection<Target> targets) {
    List<Target> fresh =
        targets.stream().filter(file -> !findings.containsKey(file.location())).toList();
    for (int from = 0; from < fresh.size(); from += FILES_AT_ONCE) {
      table.host().listener().progress("Searching the files", (double) from / fresh.size());
      Duck.Scope scope = duck.scope();
      try (scope) {
        duck.execute("SET disabled_optimizers = '" + SKIPPING + "'");
        duck.atEndOfScope(() -> duck.tidy("RESET disabled_optimizers"));
        Path folder = duck.newFolder("search");
        for (Target file : fresh.subList(from, Math.min(fresh.size(), from + FILES_AT_ONCE))) {
          findings.put(file.location(), search(file, folder));
        }
      }
    }
    Map<String, Finding> found = new TreeMap<>();
    targets.forEach(
        file -> found.put(file.location(), requireNonNull(findings.get(file.location()))));
    return found;
  }

  private Finding search(Target file, Path folder) {
    Inventory.Stored entry = file.entry();
    if (file.size() == 0 || (entry != null && entry.format() == null)) {
      return Finding.NOTHING;
    } else if (entry != null && !"PARQUET".equals(entry.format())) {
      return Finding.unsearchable("it is " + entry.format() + ", and only Parquet can be searched");
    }
    try {
      Path local = table.storage().whole(file.location(), file.size(), folder);
      if (Files.notExists(local)) {
        return Finding.NOTHING;
      }
      return read(local, entry);
    } catch (NotFoundException e) {
      return Finding.NOTHING;
    } catch (CadastreException e) {
      duck.checkCancelled();
      String cause = e.getCause() instanceof SQLException ? "its rows" : "it";
      return Finding.unsearchable(cause + " cannot be read as Parquet of this table");
    }
  }

  private Finding read(Path file, Inventory.@Nullable Stored entry) {
    FileColumn root = table.identified(ParquetFile.open(file)).root();
    String path = "cadastre_stored";
    if (root.children().stream().anyMatch(RowSearch::isPathOfDelete)) {
      // A position delete may keep the row that it deletes.
      root =
          root.children().stream()
              .filter(column -> column.name().equals("row"))
              .findFirst()
              .orElse(null);
      path = "struct_extract(cadastre_stored, 'row')";
      if (root == null) {
        return Finding.NOTHING;
      }
    }
    Types.StructType struct = table.schema().asStruct();
    StoredColumn stored = new StoredColumn(table.names());
    StringJoiner select = new StringJoiner(", ");
    for (NestedField column : subjects.columns()) {
      Optional<String> constant =
          stored.find(root, struct, column).isPresent()
              ? Optional.empty()
              : constant(entry, column);
      select.add(
          (constant.isPresent() ? constant.get() : stored.value(root, path, struct, column))
              + " AS "
              + Sql.name(column.name()));
    }
    String source =
        "read_parquet(%s, hive_partitioning = false) AS cadastre_stored".formatted(Sql.path(file));
    long rows = duck.count(subjects.count("SELECT " + select + " FROM " + source));
    String misfit = stored.misfits().isEmpty() ? "false" : String.join(" OR ", stored.misfits());
    if (duck.count("SELECT count(*) FROM " + source + " WHERE " + misfit) > 0) {
      return new Finding(
          rows, "it has values that do not convert to the columns' present types", false, false);
    } else if (entry == null && stored.lacksAny() && !root.hasIds()) {
      return new Finding(rows, "it lacks a column that the erasure names", false, false);
    }
    return new Finding(rows, null, stored.lacksAny(), stored.mayHoldUnderAnotherName());
  }

  private static boolean isPathOfDelete(FileColumn column) {
    return column.element().getField_id() == MetadataColumns.DELETE_FILE_PATH.fieldId();
  }

  /** An adopted file has the value of a partition column in its manifest alone. */
  private Optional<String> constant(Inventory.@Nullable Stored entry, NestedField column) {
    if (entry == null) {
      return Optional.empty();
    }
    PartitionSpec spec = entry.partition().spec();
    for (int i = 0; i < spec.fields().size(); i++) {
      PartitionField field = spec.fields().get(i);
      if (field.sourceId() == column.fieldId() && field.transform().isIdentity()) {
        Object value = entry.partition().values().get(i);
        return Optional.of(DuckValues.literal(column.type(), value));
      }
    }
    return Optional.empty();
  }
}
