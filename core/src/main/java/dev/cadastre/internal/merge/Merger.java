package dev.cadastre.internal.merge;

import static java.util.stream.Collectors.joining;

import dev.cadastre.CadastreException;
import dev.cadastre.MergeOptions;
import dev.cadastre.Report;
import dev.cadastre.internal.layout.Key;
import dev.cadastre.internal.plan.FoundText;
import dev.cadastre.internal.plan.ScanFilter;
import dev.cadastre.internal.table.Columns;
import dev.cadastre.internal.table.Commit;
import dev.cadastre.internal.table.IcebergTable;
import dev.cadastre.internal.table.Props;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.table.TableWriter;
import dev.cadastre.internal.text.Units;
import dev.cadastre.internal.workload.QueryLog;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.Transaction;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** Plans, runs and commits a merge, and plans it again if another writer gets in the way. */
public final class Merger {
  private static final int ATTEMPTS = 8;

  /**
   * A merge that must open more than half of this many files, for few of their rows, is scattered.
   */
  private static final int SCATTERED_FILES = 8;

  /** What else lands in the merge's transaction, and the files that only it will name. */
  record Rider(Consumer<Transaction> before, List<String> files) {
    static final Rider NONE = new Rider(transaction -> {}, List.of());

    static Rider of(Consumer<Transaction> before) {
      return new Rider(before, List.of());
    }

    Rider and(Rider other) {
      return other.equals(NONE)
          ? this
          : new Rider(
              before.andThen(other.before),
              Stream.concat(files.stream(), other.files.stream()).toList());
    }
  }

  private Merger() {}

  public static Report run(IcebergTable table, Merge merge, boolean dryRun) {
    return retrying(
        table, fresh -> once(fresh, merge, MergeOptions.Mode.AUTO, dryRun, () -> Rider.NONE));
  }

  static Report retrying(IcebergTable first, Function<IcebergTable, Report> attempt) {
    IcebergTable table = first;
    for (int number = 1; ; number++) {
      IcebergTable current = table;
      try {
        return table.workspace().duck().scoped(() -> attempt.apply(current));
      } catch (CadastreException e) {
        if (e.kind() != CadastreException.Kind.CONFLICT) {
          throw e;
        } else if (number == ATTEMPTS) {
          throw new CadastreException(
              e.kind(),
              e.getMessage()
                  + " It was tried "
                  + ATTEMPTS
                  + " times; let one writer merge the changes in waves.",
              e);
        }
        Commit.pause(number);
        table = table.refreshed();
      } catch (NotFoundException e) {
        // An erasure deletes the snapshot that was current a moment ago.
        table = table.refreshed();
        if (number == ATTEMPTS || table.snapshot().equals(current.snapshot())) {
          throw e;
        }
      }
    }
  }

  static Report once(
      IcebergTable table,
      Merge merge,
      MergeOptions.Mode asked,
      boolean dryRun,
      Supplier<Rider> riders) {
    return once(table, table, merge, asked, dryRun, riders);
  }

  /** {@code table} is {@code base} with the columns that a rider will give it. */
  static Report once(
      IcebergTable base,
      IcebergTable table,
      Merge merge,
      MergeOptions.Mode asked,
      boolean dryRun,
      Supplier<Rider> riders) {
    MergeOptions.Mode mode =
        MergePlan.mode(table, merge.verb().equals("erase") ? "delete" : merge.verb(), asked);
    if (!dryRun) {
      table.checkWritable();
    }
    table.workspace().listener().progress("Finding the rows to change", 0.05);
    Changes changes = new ChangeFinder(table, merge).find();
    MergePlan plan = MergePlan.of(table, changes, mode);
    if (dryRun) {
      return report(table, changes, plan, null);
    }
    MergeWriter writer = new MergeWriter(table, changes, plan);
    if (plan.changed() > 0) {
      writer.write();
    }
    ErasureNote note = merge.verb().equals("erase") ? new ErasureNote(table, merge) : null;
    Rider rider;
    try {
      rider = note == null ? riders.get() : riders.get().and(note.write(changes));
    } catch (RuntimeException e) {
      table.storage().discard(writer.locations());
      throw e;
    }
    if (plan.changed() > 0 || !rider.equals(Rider.NONE)) {
      new Commit(base)
          .owningLocations(writer.locations())
          .owningLocations(rider.files())
          .run(
              transaction -> {
                rider.before().accept(transaction);
                if (plan.changed() > 0) {
                  writer.commit(transaction, merge.verb());
                } else if (!rider.files().isEmpty()) {
                  // The ledger is about to say that some keys have no row.
                  ValidationException.check(
                      Objects.equals(
                          transaction.table().currentSnapshot(), table.snapshot().orElse(null)),
                      "its rows changed");
                }
              });
    }
    if (note != null) {
      note.deleteReplaced();
    } else {
      new QueryLog(table.workspace(), table)
          .record(changes.candidates().either(), merge.source() != null);
    }
    return report(table, changes, plan, writer);
  }

  private static Report report(
      IcebergTable table, Changes changes, MergePlan plan, @Nullable MergeWriter writer) {
    Props totals = new Props(table.snapshot().map(Snapshot::summary).orElse(Map.of()));
    long files = totals.number(SnapshotSummary.TOTAL_DATA_FILES_PROP, changes.considered().size());
    long rows = totals.number(SnapshotSummary.TOTAL_RECORDS_PROP, 0);
    double rowBytes =
        rows > 0
            ? (double) totals.number(SnapshotSummary.TOTAL_FILE_SIZE_PROP, 0) / rows
            : writer == null ? 0 : (double) writer.bytes() / Math.max(1, plan.inserted());
    long written =
        writer != null
            ? writer.bytes()
            : TableFile.bytes(plan.rewritten())
                + Math.round(
                    rowBytes * (plan.inserted() + (plan.masked().isEmpty() ? 0 : plan.updated())));
    double amplification =
        plan.changed() == 0 || rowBytes == 0 ? 0 : written / (rowBytes * plan.changed());
    Report.Builder report =
        Report.builder()
            .line(
                "%s %s: %s inserted, %s updated, %s deleted%s."
                    .formatted(
                        writer == null ? "Would change" : "Changed",
                        table.name(),
                        Units.count(plan.inserted(), "row"),
                        Units.number(plan.updated()),
                        Units.number(plan.deleted()),
                        changes.unchanged() == 0
                            ? ""
                            : ", " + Units.number(changes.unchanged()) + " already up to date"))
            .line(
                "Files: %s of %s considered, %s rewritten, %s masked, %s dropped."
                    .formatted(
                        Units.number(changes.considered().size()),
                        Units.number(files),
                        Units.number(plan.rewritten().size()),
                        Units.number(plan.masked().size()),
                        Units.number(plan.dropped().size())))
            .line(
                "%s %s: %s bytes for each byte changed."
                    .formatted(
                        writer == null ? "Would write about" : "Wrote",
                        Units.bytes(written),
                        Units.decimal(amplification, 1)))
            .put("table", table.name().toString())
            .put("dry_run", writer == null)
            .put("rows_inserted", plan.inserted())
            .put("rows_updated", plan.updated())
            .put("rows_deleted", plan.deleted())
            .put("rows_unchanged", changes.unchanged())
            .put("files_total", files)
            .put("files_considered", (long) changes.considered().size())
            .put("files_rewritten", (long) plan.rewritten().size())
            .put("files_masked", (long) plan.masked().size())
            .put("files_dropped", (long) plan.dropped().size())
            .put("files_written", writer == null ? 0 : writer.dataFiles())
            .put("bytes_written", written)
            .put("write_amplification", amplification);
    List<ScanFilter.Found> found = changes.candidates().found();
    found.forEach(keys -> report.line(FoundText.sentence(keys, table.schema())));
    report.put(
        "key_sets", found.stream().map(keys -> FoundText.values(keys, table.schema())).toList());
    layoutAdvice(table, changes, plan, files)
        .ifPresent(advice -> report.line(advice).put("advice", advice));
    return report.build();
  }

  private static Optional<String> layoutAdvice(
      IcebergTable table, Changes changes, MergePlan plan, long files) {
    List<NestedField> keys = changes.candidates().keys();
    int considered = changes.considered().size();
    if (keys.isEmpty()
        || considered < SCATTERED_FILES
        || 2L * considered <= files
        || 10 * plan.changed() > TableFile.rows(changes.considered())) {
      return Optional.empty();
    }
    List<Key> order = TableWriter.readableLayout(table).layout().keys();
    String names =
        keys.stream().map(key -> Columns.name(table.schema(), key.fieldId())).collect(joining(","));
    return Optional.of(
        !order.isEmpty() && keys.stream().anyMatch(key -> key.fieldId() == order.get(0).column())
            ? "The keys are spread over the whole range of "
                + names
                + ", so no layout would spare these files. Merge-on-read, or larger batches, cost less."
            : "The layout is the cause of this cost: the values of %s are scattered over %s. Cluster on them: cadastre optimize %s --sort %s"
                .formatted(names, Units.count(considered, "file"), table.name(), names));
  }
}
