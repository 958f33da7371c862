package dev.cadastre.internal.undo;

import static dev.cadastre.CadastreException.badInput;

import dev.cadastre.CadastreException;
import dev.cadastre.internal.optimize.WayBack;
import dev.cadastre.internal.table.LakeTable;

/** Why an undo cannot be exact. */
final class Refusal {
  private Refusal() {}

  static CadastreException of(LakeTable table, String reason, String remedy) {
    return badInput(
        "The last optimize of '%s' cannot be undone exactly: %s. Nothing was changed. %s"
            .formatted(table.name(), reason, remedy));
  }

  /** The old files cannot come back, though the design still can. */
  static CadastreException ofFiles(LakeTable table, String reason) {
    return of(
        table,
        reason,
        "To keep today's files, and take back only the partitioning, order, layout and properties, run "
            + WayBack.command(table)
            + " --design-only.");
  }
}
