package dev.cadastre.internal.table;

import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The versions of a table that have not expired. */
public interface History {
  /** The name of the branch that writes go to. */
  String MAIN = "main";

  /** A branch, or else a tag. */
  record Ref(Version version, boolean branch) {}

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
