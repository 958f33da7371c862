package dev.cadastre.internal.merge;

import static dev.cadastre.CadastreException.failure;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.cadastre.Listener;
import dev.cadastre.internal.engine.Arrangement;
import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.engine.Encoding;
import dev.cadastre.internal.engine.FileWriter;
import dev.cadastre.internal.engine.ParquetReader;
import dev.cadastre.internal.engine.Rows;
import dev.cadastre.internal.engine.Scan;
import dev.cadastre.internal.engine.Target;
import dev.cadastre.internal.engine.WrittenFile;
import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.table.IcebergTable;
import dev.cadastre.internal.table.LakeTable;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.UUID;
import org.apache.iceberg.Schema;
import org.apache.iceberg.UpdateProperties;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.util.LocationUtil;

/**
 * Remembers, for a while, when keys last changed where the table cannot show it: above all, when
 * they were deleted. Each page is a Parquet file named by a table property, so it lands with its
 * merge.
 */
public final class Ledger {
  public static final String PREFIX = "cadastre.merge.ledger.";
  private static final int MOST_PAGES = 16;
  private static final NestedField DELETED =
      NestedField.optional(2_000_000_000, "cadastre$deleted", Types.BooleanType.get());
  private static final NestedField NOTED =
      NestedField.optional(2_000_000_001, "cadastre$noted", Types.LongType.get());
  private static final int FIRST_ORDER_ID = 2_000_000_002;

  private final ChangeSet changes;
  private final IcebergTable table;
  private final long cutoff;
  private final String signature;
  private final List<NestedField> columns = new ArrayList<>();
  private final List<Page> pages;

  /**
   * One file of the ledger. The signature stands for the key and order columns that it is about.
   */
  public record Page(String property, String signature, long written, long size, String location) {}

  Ledger(ChangeSet changes, Duration horizon) {
    this.changes = changes;
    this.table = changes.target();
    this.cutoff = System.currentTimeMillis() - horizon.toMillis();
    changes.key().forEach(column -> columns.add(column.asOptional()));
    changes
        .order()
        .forEach(
            column ->
                columns.add(
                    NestedField.optional(
                        FIRST_ORDER_ID + columns.size(),
                        "cadastre$order" + columns.size(),
                        column.type())));
    columns.addAll(List.of(DELETED, NOTED));
    String identity =
        Rows.columns(changes.key())
            + changes.order().stream()
                .map(column -> " " + column.name().toLowerCase(Locale.ROOT))
                .collect(joining());
    this.signature = UUID.nameUUIDFromBytes(identity.getBytes(UTF_8)).toString().substring(0, 8);
    this.pages = pages(table).stream().filter(page -> page.signature().equals(signature)).toList();
  }

  public static List<Page> pages(LakeTable table) {
    List<Page> pages = new ArrayList<>();
    new TreeMap<>(table.properties())
        .forEach(
            (property, value) -> {
              if (property.startsWith(PREFIX)) {
                if (!value.matches("(?s)v1 \\S+ \\d{1,18} \\d{1,18} .+")) {
                  throw failure(
                      "The property "
                          + property
                          + " is damaged, or was written by a newer Cadastre. Upgrade, or unset it.");
                }
                String[] parts = value.split(" ", 5);
                pages.add(
                    new Page(
                        property,
                        parts[1],
                        Long.parseLong(parts[2]),
                        Long.parseLong(parts[3]),
                        parts[4]));
              }
            });
    return pages;
  }

  /** What is remembered: the key and order columns as in the change set, and {@code deleted}. */
  String remembered() {
    StringJoiner select = new StringJoiner(", ").add(Rows.columns(changes.key()));
    for (int i = 0; i < changes.order().size(); i++) {
      select.add(
          Rows.column(columns.get(changes.key().size() + i))
              + " AS "
              + Rows.column(changes.order().get(i)));
    }
    return "(SELECT %s, %s AS deleted FROM (%s))".formatted(select, Rows.column(DELETED), stored());
  }

  /**
   * The changes that nothing remembered stands against. {@code against} compares a change {@code c}
   * with what is remembered of its key, {@code r}.
   */
  String unopposed(String against) {
    return "FROM %s c ANTI JOIN %s r ON %s AND (%s)"
        .formatted(changes.table(), remembered(), changes.sameKey("c", "r"), against);
  }

  /** Writes a page with the rows of a query that has the change set's columns. */
  Merger.Rider add(String query) {
    Duck duck = table.workspace().duck();
    long now = System.currentTimeMillis();
    boolean compacting = pages.size() >= MOST_PAGES;
    String fresh =
        "SELECT %s, %s, deleted, %s FROM (%s)"
            .formatted(Rows.columns(changes.key()), Rows.columns(changes.order()), now, query);
    String old =
        "SELECT %s FROM (%s)"
            .formatted(Rows.columns(columns), compacting ? stored() : Scan.sql(columns, List.of()));
    Rows rows = Rows.of(duck, duck.keep("ledger", old + " UNION ALL " + fresh));
    List<Page> retired =
        pages.stream().filter(page -> compacting || page.written() < cutoff).toList();
    Map<Path, String> locations = new HashMap<>();
    Map<String, String> added = new HashMap<>();
    for (WrittenFile file :
        new FileWriter(duck, new Schema(columns), Encoding.DEFAULT, Listener.SILENT)
            .write(rows, Arrangement.of(Layout.PACKED, Target.UNLIMITED), 1)
            .files()) {
      UUID id = UUID.randomUUID();
      String location =
          LocationUtil.stripTrailingSlash(table.iceberg().location())
              + "/_cadastre/ledger-"
              + id
              + ".parquet";
      locations.put(file.path(), location);
      added.put(
          PREFIX + id,
          "v1 %s %s %s %s".formatted(signature, now, file.parquet().source().length(), location));
    }
    table.storage().publish(locations);
    return added.isEmpty() && retired.isEmpty()
        ? Merger.Rider.NONE
        : new Merger.Rider(
            transaction -> {
              UpdateProperties properties = transaction.updateProperties();
              added.forEach(properties::set);
              retired.forEach(page -> properties.remove(page.property()));
              properties.commit();
            },
            List.copyOf(locations.values()));
  }

  private String stored() {
    Path folder = table.workspace().duck().newFolder("ledger");
    List<Scan.File> files = new ArrayList<>();
    for (Page page : pages) {
      if (page.written() >= cutoff) {
        if (!table.iceberg().io().newInputFile(page.location()).exists()) {
          throw failure(
              "%s, which remembers deleted keys, is missing. Restore it, or forget them with ALTER TABLE %s UNSET TBLPROPERTIES ('%s')."
                  .formatted(page.location(), table.name().sql(), page.property()));
        }
        files.add(
            new Scan.File(
                table.storage().whole(page.location(), page.size(), folder),
                ParquetReader.ofOwn(columns),
                Map.of()));
      }
    }
    return "FROM (" + Scan.sql(columns, files) + ") WHERE " + Rows.column(NOTED) + " >= " + cutoff;
  }
}
