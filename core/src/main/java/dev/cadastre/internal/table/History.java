package dev.cadastre.internal.table;

import dev.cadastre.internal.table.state.UndoNote;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The versions of a table that have not expired. */
public interface History {
  /** The name of the branch that writes go to. */
  String MAIN = "main";

  /** A branch, or else a tag. */
  record Ref(Version version, boolean branch, Retention retention) {}

  /**
   * What a clean-up keeps of a tag or a branch. Where a value is null, the table's own applies.
   *
   * @param age how old its version may get before the name itself is dropped
   * @param versions the fewest versions that a branch keeps
   * @param versionAge how old a branch's other versions may get
   */
  record Retention(
      @Nullable Duration age, @Nullable Integer versions, @Nullable Duration versionAge) {}

  /** The format's part in undoing an optimize. */
  interface Reversal {
    /** The keys, in a design, of what a format keeps apart from the properties. */
    String PARTITIONING = "#partitioning";

    String ORDER = "#order";

    /**
     * The properties and other settings of the table, under keys that outlast a column's renaming.
     */
    Map<String, String> design();

    /** Why these settings cannot come back, if they cannot. */
    Optional<String> obstacle(Edit.RestoreDesign edit);

    /** Until when Cadastre's clean-up keeps the files that the noted run replaced. */
    Instant keptUntil(UndoNote note);

    /** Whether such a file, which has no masks, can come back without being written anew. */
    boolean canReuse(TableFile old, UndoNote note);

    /** Such a file, ready to be added again. If its location is another, it is a new copy. */
    TableFile reuse(TableFile old);
  }

  Reversal reversal();

  /** Oldest first, with those of other branches and those that were rolled back. */
  List<Version> versions();

  /** The current version and those that it descends from, newest first. */
  List<Version> ancestors();

  Optional<Version> find(long id);

  /** The version that was current at a moment, in milliseconds since 1970. */
  Optional<Version> asOf(long time);

  Map<String, Ref> refs();

  /** The table as it was, with the columns that it had then. */
  LakeTable at(Version version);

  /** The same, except that a branch lives on, and so has the table's present columns. */
  LakeTable at(Ref ref);

  /** The files that appends have added since a version, oldest first. */
  List<TableFile> appendedSince(long id);

  /** Whether a version left no older file in the partitions that it removed files from. */
  boolean emptiesPartitions(Version version);

  /** A fresh account of the stored files. It remembers what it reads. */
  Inventory inventory();

  /** What a clean-up would do to the history now. */
  Cleanup.Backlog backlog(List<Version> awaited);
}
