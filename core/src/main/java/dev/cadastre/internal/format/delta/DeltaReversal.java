package dev.cadastre.internal.format.delta;

import com.fasterxml.jackson.databind.JsonNode;
import dev.cadastre.internal.table.Edit;
import dev.cadastre.internal.table.History;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.table.state.UndoNote;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;

/** Brings back a Delta table's earlier files. Its design is all in its properties. */
record DeltaReversal(DeltaTable table) implements History.Reversal {
  /** How long before a VACUUM may delete a file it stops being added again. */
  private static final Duration MARGIN = Duration.ofHours(1);

  @Override
  public Map<String, String> design() {
    return table.properties();
  }

  @Override
  public Optional<String> obstacle(Edit.RestoreDesign edit) {
    return Optional.empty();
  }

  @Override
  public Instant keptUntil(UndoNote note) {
    return Instant.ofEpochMilli(note.time()).plus(Vacuum.retention(table));
  }

  /**
   * A VACUUM that is under way would not learn that a file past the retention is live again.
   * Statistics that only a checkpoint has, as a struct, cannot go into a commit.
   */
  @Override
  public boolean canReuse(TableFile old, UndoNote note) {
    JsonNode add = DeltaFiles.logged(old).action();
    return table.host().clock().instant().plus(MARGIN).isBefore(keptUntil(note))
        && (add.hasNonNull("stats") || !add.hasNonNull("stats_parsed"));
  }

  @Override
  public TableFile reuse(TableFile old) {
    return old;
  }
}
