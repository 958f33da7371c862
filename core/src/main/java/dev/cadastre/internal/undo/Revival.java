package dev.cadastre.internal.undo;

import static java.util.stream.Collectors.toSet;

import dev.cadastre.internal.engine.Checksum;
import dev.cadastre.internal.engine.Parallel;
import dev.cadastre.internal.engine.Rows;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.scan.Damage;
import dev.cadastre.internal.table.FileChange;
import dev.cadastre.internal.table.History;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.table.TableWriter;
import dev.cadastre.internal.table.state.StoredLayout;
import dev.cadastre.internal.table.state.UndoNote;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types.NestedField;

/** Makes old files ready to be committed again, and proves that they hold the table's rows. */
final class Revival {
  /** Files are read this much at a time, since remote ones are fetched to the scratch space. */
  private static final long BATCH_BYTES = 1L << 30;

  private final LakeTable table;
  private final Exchange exchange;
  private final List<TableFile> reusable = new ArrayList<>();
  private final List<TableFile> rewritable = new ArrayList<>();
  private final Set<String> copies = ConcurrentHashMap.newKeySet();
  private final List<TableFile> rewritten = new ArrayList<>();

  /**
   * A masked file is written anew without its deleted rows, so that no such row comes back at all.
   */
  Revival(LakeTable table, Exchange exchange, UndoNote note) {
    this.table = table;
    this.exchange = exchange;
    History.Reversal reversal = table.history().reversal();
    for (TableFile file : exchange.old()) {
      if (file.deletes().isEmpty() && reversal.canReuse(file, note)) {
        reusable.add(file);
      } else {
        rewritable.add(file);
      }
    }
  }

  /** The old files that cannot come back as they are. */
  List<TableFile> rewritable() {
    return rewritable;
  }

  /** The change of files. {@code earlier} is the layout that the old ones followed. */
  FileChange run(StoredLayout earlier) {
    if (exchange.written().isEmpty()) {
      return new FileChange.None();
    }
    try {
      table.host().listener().progress("Bringing back the old files", 0);
      List<TableFile> reused = Parallel.map(reusable, this::reuse);
      table.host().listener().progress("Comparing the old files' rows with today's", 0.2);
      // The writer checks its own files against the rows that it reads.
      if (!checksum(reused).plus(checksum(rewritable)).equals(checksum(exchange.written()))) {
        throw Refusal.ofFiles(
            table,
            "the old files do not hold the same rows as today's. One is damaged, or the rows have been given row ids since");
      }
      TableWriter writer = new TableWriter(table, earlier);
      TableFile.pack(rewritable, BATCH_BYTES).forEach(batch -> rewrite(writer, batch));
      List<TableFile> added = Stream.concat(reused.stream(), rewritten.stream()).toList();
      long specs =
          Stream.concat(added.stream(), exchange.written().stream())
              .map(file -> file.spec().specId())
              .distinct()
              .count();
      return new FileChange.Rewrite(
          added,
          exchange.written(),
          specs > 1,
          reused.stream()
              .map(TableFile::location)
              .filter(file -> !copies.contains(file))
              .collect(toSet()));
    } catch (RuntimeException e) {
      table.storage().discard(copies);
      table.storage().discard(rewritten.stream().map(TableFile::location).toList());
      throw e;
    }
  }

  private TableFile reuse(TableFile old) {
    table.host().duck().checkCancelled();
    TableFile again = table.history().reversal().reuse(old);
    if (!again.location().equals(old.location())) {
      copies.add(again.location());
    }
    return again;
  }

  private void rewrite(TableWriter writer, List<TableFile> batch) {
    Schema schema = table.rewriteSchema();
    List<TableFile> ordered = batch.stream().filter(writer::keepsOrder).toList();
    List<TableFile> others = batch.stream().filter(file -> !writer.keepsOrder(file)).toList();
    if (!ordered.isEmpty()) {
      rewritten.addAll(
          reading(
              ordered,
              () -> writer.replaceInOrder(ordered, place -> inOrder(ordered.get(place)), schema)));
    }
    if (!others.isEmpty()) {
      rewritten.addAll(
          reading(
              others, () -> writer.replace(others, table.rows(others, schema.columns()), schema)));
    }
  }

  /** The join with a file's masks returns its rows in any order. */
  private Rows inOrder(TableFile file) {
    Rows rows = table.rows(List.of(file), table.rewriteSchema().columns());
    return new Rows("FROM (" + rows.sql() + ") ORDER BY pos", rows.count());
  }

  /** It covers the row ids too, where the table has them. */
  private Checksum checksum(List<TableFile> files) {
    List<NestedField> columns = table.rewriteSchema().columns();
    Checksum sum = Checksum.EMPTY;
    for (List<TableFile> batch : TableFile.pack(files, BATCH_BYTES)) {
      sum =
          sum.plus(
              reading(
                  batch,
                  () ->
                      Checksum.of(
                          table.host().duck(), table.scan(batch, columns, Filter.all()), columns)));
    }
    return sum;
  }

  private <T> T reading(List<TableFile> files, Supplier<T> work) {
    return Damage.blaming(table, files, () -> table.host().duck().scoped(work));
  }
}
