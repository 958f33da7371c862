package dev.cadastre.internal.erase;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.cadastre.CadastreException;
import dev.cadastre.internal.cdc.ChangeBatch;
import dev.cadastre.internal.cdc.ErasedKeys;
import dev.cadastre.internal.cdc.MergeKey;
import dev.cadastre.internal.cdc.TombstoneFiles;
import dev.cadastre.internal.cdc.Tombstones;
import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.engine.Rows;
import dev.cadastre.internal.gate.Deletions;
import dev.cadastre.internal.gate.Neighbours;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.merge.ChangedRows;
import dev.cadastre.internal.merge.Merge;
import dev.cadastre.internal.scan.FilePruner;
import dev.cadastre.internal.table.Change;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.table.state.TombstonePage;
import dev.cadastre.internal.text.Sql;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.types.Types.NestedField;

/**
 * What an erasure leaves for {@link ErasedKeys}. It takes the keys out of the ledger's other pages,
 * where they stand in clear.
 */
public final class ErasureNote {
  private final LakeTable table;
  private final Merge erasure;
  private final Duck duck;
  private final TombstoneFiles files;
  private final Map<TombstonePage, TombstoneFiles.Content> pages = new LinkedHashMap<>();
  private final List<TombstonePage> replaced = new ArrayList<>();
  private final long now;

  public ErasureNote(LakeTable table, Merge erasure) {
    this.table = table;
    this.erasure = erasure;
    this.now = table.host().clock().millis();
    this.duck = table.host().duck();
    this.files = new TombstoneFiles(table);
  }

  public Change write(ChangedRows changes) {
    List<TombstonePage> before = TombstonePage.of(table);
    before.stream()
        .filter(page -> !page.isOfErasures())
        .forEach(page -> pages.put(page, files.read(page)));
    List<MergeKey> keys = keys();
    Change rider =
        Change.requiring(fresh -> before.equals(TombstonePage.of(fresh)), "it merged changes");
    if (keys.isEmpty()) {
      return rider;
    }
    String rows = erasedRows(keys, changes);
    List<String> old = ErasedKeys.marks(table);
    List<String> marks = new ArrayList<>();
    for (MergeKey key : keys) {
      String erased = "SELECT " + Rows.columns(key.columns()) + " FROM " + rows;
      marks.add(marks(key, List.of(), false, erased));
      if (listed().size() == key.columns().size() && listed().containsAll(key.columns())) {
        String named = "SELECT " + Rows.columns(key.columns()) + " FROM (" + erasure.source() + ")";
        erased += " UNION ALL " + named;
        // Erasing a key again, when it has no row, must not lose how far its changes had come.
        for (String page : old) {
          named =
              "FROM (%s) WHERE %s NOT IN (SELECT digest FROM (%s))"
                  .formatted(named, ErasedKeys.digest(table, key.columns()), page);
        }
        marks.add(marks(key, List.of(), false, named));
      }
      if (!key.shown().isEmpty()) {
        marks.add(marks(key, key.shown(), key.last(), "FROM " + rows));
      }
      for (TombstonePage page : TombstonePage.of(table, key.signature())) {
        rider = rider.and(move(page, key, erased, marks));
      }
    }
    if (duck.rowsOf(Sql.unionAll(marks)) == 0) {
      return rider;
    }
    marks.addAll(old);
    List<TombstonePage> earlier = TombstonePage.of(table, TombstonePage.ERASED);
    replaced.addAll(earlier);
    List<NestedField> columns = ErasedKeys.columns();
    String all =
        "SELECT DISTINCT * FROM (%s) AS marks(%s)"
            .formatted(Sql.unionAll(marks), Rows.columns(columns));
    return rider.and(
        files.write(
            new TombstoneFiles.Content(columns, all), "v2 " + TombstonePage.ERASED, now, earlier));
  }

  /** Deletes the pages that {@link #write} replaced, once that has been committed. */
  public void deleteReplaced(Neighbours neighbours) {
    if (!replaced.isEmpty()) {
      new Deletions(table, neighbours)
          .released(replaced.stream().map(TombstonePage::location).toList())
          .delete();
    }
  }

  /** The keys that merges have noted or left in the ledger, and that of the erasure itself. */
  private List<MergeKey> keys() {
    Map<String, MergeKey> keys = new LinkedHashMap<>();
    MergeKey.noted(table).forEach(key -> keys.put(key.signature(), key));
    pages.forEach(
        (page, content) -> {
          Stream<NestedField> own =
              content.columns().stream()
                  .filter(column -> column.fieldId() < ChangeBatch.FIRST_SPARE_ID);
          keys.putIfAbsent(
              page.signature(),
              new MergeKey(
                  page.signature(), MergeKey.find(table, MergeKey.ids(own)), List.of(), false));
        });
    // Once the keys are known, a hash of any other column would be a trace without a use.
    if (keys.isEmpty()) {
      keys.put("", new MergeKey("", listed(), List.of(), false));
    }
    return keys.values().stream().filter(key -> !key.columns().isEmpty()).toList();
  }

  /** The columns of the keys that the erasure was given, if it was. */
  private List<NestedField> listed() {
    String source = erasure.source();
    if (source == null) {
      return List.of();
    }
    List<String> names = duck.describe(source).stream().map(Duck.Column::name).toList();
    return table.schema().columns().stream()
        .filter(column -> names.contains(Rows.column(column)))
        .toList();
  }

  /** Rows that were deleted earlier count too: the erasure takes them out of the history. */
  private String erasedRows(List<MergeKey> keys, ChangedRows changes) {
    List<NestedField> wanted =
        keys.stream()
            .flatMap(key -> Stream.concat(key.columns().stream(), key.shown().stream()))
            .distinct()
            .toList();
    try {
      List<TableFile> ever = table.history().inventory().dataFiles();
      FilePruner skipping = new FilePruner(table, changes.candidates().either());
      return matching(skipping.afterBounds(skipping.afterPartitions(ever)), wanted);
    } catch (CadastreException | NotFoundException e) {
      // An old file that cannot be read must not keep the live rows from being erased.
      return matching(changes.considered(), wanted);
    }
  }

  private String matching(List<TableFile> data, List<NestedField> wanted) {
    String alias = Sql.name(erasure.alias());
    List<NestedField> all = table.schema().columns();
    String test =
        erasure.source() == null
            ? "WHERE"
            : "SEMI JOIN (" + erasure.source() + ") AS " + Sql.name(erasure.sourceAlias()) + " ON";
    return duck.keep(
        "erased",
        "SELECT DISTINCT %s FROM (SELECT %s FROM (%s)) AS %s %s %s\n"
            .formatted(
                wanted.stream()
                    .map(
                        column ->
                            alias + "." + Sql.name(column.name()) + " AS " + Rows.column(column))
                    .collect(joining(", ")),
                Rows.named(all),
                table.scanToJoin(data, all, Filter.all()),
                alias,
                test,
                erasure.on()));
  }

  /** Turns a page's entries for the erased keys into marks, and writes it again without them. */
  private Change move(TombstonePage page, MergeKey key, String erased, List<String> marks) {
    TombstoneFiles.Content content = requireNonNull(pages.get(page));
    String join = " JOIN (" + erased + ") e ON " + ChangeBatch.same(key.columns(), "p", "e");
    String entries = "FROM (" + content.sql() + ") p SEMI" + join;
    if (duck.rowsOf(entries) == 0) {
      return Change.NONE;
    }
    List<NestedField> order =
        content.columns().stream()
            .filter(column -> column.fieldId() >= Tombstones.FIRST_ORDER_ID)
            .toList();
    // Where the rows show the order, the ledger has only deletes, and rows may have followed.
    marks.add(marks(key, order, key.shown().isEmpty() || !key.last(), entries));
    replaced.add(page);
    return files.write(
        new TombstoneFiles.Content(content.columns(), "FROM (" + content.sql() + ") p ANTI" + join),
        "v" + page.version() + " " + page.signature(),
        page.written(),
        List.of(page));
  }

  private String marks(MergeKey key, List<NestedField> order, boolean last, String rows) {
    String bound =
        order.stream()
            .map(column -> "CAST(" + Rows.column(column) + " AS VARCHAR)")
            .collect(joining(", ", "to_json([", "])"));
    return "SELECT %s, %s, CAST(%s AS VARCHAR), %s, CAST(%s AS BIGINT) FROM (%s)"
        .formatted(
            ErasedKeys.digest(table, key.columns()),
            Sql.string(key.signature()),
            order.isEmpty() ? "NULL" : bound,
            last,
            now,
            rows);
  }
}
