package dev.cadastre.internal.undo;

import static dev.cadastre.CadastreException.badInput;

import dev.cadastre.CadastreException;
import dev.cadastre.Report;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.storage.Locations;
import dev.cadastre.internal.storage.Retries;
import dev.cadastre.internal.table.Change;
import dev.cadastre.internal.table.Edit;
import dev.cadastre.internal.table.FileChange;
import dev.cadastre.internal.table.History;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.table.state.StoredLayout;
import dev.cadastre.internal.table.state.UndoNote;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Takes back the last optimize in one commit, which changes no row. */
public final class Undo {
  private static final int ATTEMPTS = 3;

  private Undo() {}

  /** With {@code designOnly}, today's files stay. */
  public static Report run(LakeTable table, boolean designOnly, boolean dryRun) {
    table.forWriting();
    return Retries.run(
            ATTEMPTS,
            Retries::isConflict,
            attempt -> {
              LakeTable now = attempt == 1 ? table : table.refreshed();
              return now.unlessExpired(() -> once(now, designOnly, dryRun));
            })
        .report();
  }

  private static Undone once(LakeTable table, boolean designOnly, boolean dryRun) {
    UndoNote note =
        UndoNote.of(table)
            .orElseThrow(
                () ->
                    badInput(
                        "There is nothing to undo in '%s'. Only the last optimize or --apply can be taken back, and only once. For other changes, see DESCRIBE HISTORY and RESTORE."
                            .formatted(table.name())));
    Edit.RestoreDesign design = note.restoring(table.history().reversal().design());
    obstacle(table, note, design)
        .ifPresent(
            reason -> {
              throw Refusal.of(table, reason, "ALTER TABLE and OPTIMIZE can give it any design.");
            });
    Exchange exchange = designOnly ? Exchange.NONE : Exchange.of(table, note);
    check(table, exchange);
    Revival revival = new Revival(table, exchange, note);
    long strays =
        design.set().containsKey(History.Reversal.PARTITIONING)
            ? ofSpec(table, table.files(Filter.all(), List.of()))
                - ofSpec(table, exchange.written())
            : 0;
    if (!dryRun) {
      FileChange files = revival.run(earlierLayout(table, design));
      table.host().listener().progress("Committing", 0.95);
      table
          .forWriting()
          .commit(
              Change.of(design, Edit.unset(UndoNote.PROPERTY))
                  .and(Change.of("undo", files))
                  .and(Change.checking(now -> objection(table, now, note, design, exchange))));
    }
    return new Undone(
        table.name().toString(),
        dryRun,
        designOnly,
        Instant.ofEpochMilli(note.time()),
        design,
        exchange,
        revival.rewritable(),
        strays);
  }

  private static Optional<String> obstacle(
      LakeTable table, UndoNote note, Edit.RestoreDesign design) {
    History.Reversal reversal = table.history().reversal();
    List<String> changed =
        note.changedSince(reversal.design()).stream()
            .map(
                key -> Undone.word(key).equals("properties") ? "property " + key : Undone.word(key))
            .distinct()
            .toList();
    if (!changed.isEmpty()) {
      return Optional.of(
          "later changes to its " + String.join(" and ", changed) + " would be lost");
    }
    return reversal.obstacle(design);
  }

  private static void check(LakeTable table, Exchange exchange) {
    exchange
        .missing(table.storage())
        .ifPresent(
            file -> {
              throw Refusal.ofFiles(
                  table, "the old file " + Locations.display(file) + " was cleaned up or erased");
            });
    if (exchange.old().stream()
        .flatMap(file -> file.spec().fields().stream())
        .anyMatch(
            field ->
                !field.transform().isVoid()
                    && table.schema().findField(field.sourceId()) == null)) {
      throw Refusal.ofFiles(table, "the old files are partitioned by a column that was dropped");
    }
  }

  /** What a rival has done that the commit's own checks of its files would not see. */
  private static Optional<String> objection(
      LakeTable planned,
      LakeTable now,
      UndoNote note,
      Edit.RestoreDesign design,
      Exchange exchange) {
    if (!UndoNote.readable(now).equals(Optional.of(note))) {
      return Optional.of("it was optimized or undone");
    } else if (!now.rewriteSchema().sameSchema(planned.rewriteSchema())
        || obstacle(now, note, design).isPresent()) {
      return Optional.of("its columns or its design changed");
    }
    return exchange.missing(now.storage()).map(file -> "it cleaned up an old file");
  }

  private static long ofSpec(LakeTable table, List<TableFile> files) {
    return files.stream().filter(file -> file.spec().specId() == table.spec().specId()).count();
  }

  /** One that cannot be read, which an optimize may have repaired, is taken for no order. */
  private static StoredLayout earlierLayout(LakeTable table, Edit.RestoreDesign design) {
    Map<String, String> properties = new HashMap<>(table.properties());
    properties.putAll(design.set());
    design.unset().forEach(properties::remove);
    try {
      return StoredLayout.read(
          properties, table.schema(), table.spec(), null, table.host().today());
    } catch (CadastreException e) {
      return table.readableLayout().with(Layout.PACKED);
    }
  }
}
