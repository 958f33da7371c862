package dev.cadastre.internal.table;

import dev.cadastre.CadastreException;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.jspecify.annotations.Nullable;

/**
 * One commit, as a value that any format can carry out.
 *
 * @param command what made it, such as {@code optimize}, for the history
 * @param edits changes to the metadata, made in order and before the files change
 * @param sideFiles new files that hold no rows, and that only the edits name
 */
public record Change(
    String command,
    FileChange files,
    List<Edit> edits,
    List<Precondition> preconditions,
    List<String> sideFiles) {
  public static final Change NONE = of();

  /** What the planner relied on, beyond its files. It is checked at each attempt to commit. */
  public interface Precondition {
    /** What another writer has done to spoil the plan, such as "it erased rows". */
    Optional<String> objection(LakeTable now);
  }

  public static Change of(String command, FileChange files) {
    return new Change(command, files, List.of(), List.of(), List.of());
  }

  public static Change of(Edit... edits) {
    return new Change("", new FileChange.None(), List.of(edits), List.of(), List.of());
  }

  public static Change requiring(Predicate<LakeTable> holds, String otherwise) {
    return checking(now -> holds.test(now) ? Optional.empty() : Optional.of(otherwise));
  }

  public static Change checking(Precondition check) {
    return new Change("", NONE.files, List.of(), List.of(check), List.of());
  }

  public Change owning(Collection<String> locations) {
    return new Change(command, files, edits, preconditions, both(sideFiles, locations));
  }

  /** Both in one commit. At most one of them may change files. */
  public Change and(Change other) {
    Change main = other.files instanceof FileChange.None ? this : other;
    if (!(files instanceof FileChange.None || other.files instanceof FileChange.None)) {
      throw new IllegalArgumentException("Two changes of files cannot share a commit");
    }
    return new Change(
        main.command,
        main.files,
        both(edits, other.edits),
        both(preconditions, other.preconditions),
        both(sideFiles, other.sideFiles));
  }

  /** The files that nothing else names, and that a failed commit therefore deletes. */
  public List<String> newFiles() {
    return both(files.written(), sideFiles);
  }

  public Optional<String> objection(LakeTable now) {
    return preconditions.stream().flatMap(check -> check.objection(now).stream()).findFirst();
  }

  public static CadastreException conflict(
      TableName table, String reason, @Nullable Throwable cause) {
    return new CadastreException(
        CadastreException.Kind.CONFLICT,
        "Another writer changed '%s' meanwhile (%s). Nothing was committed; run it again."
            .formatted(table, reason),
        cause);
  }

  private static <T> List<T> both(Collection<T> first, Collection<T> second) {
    return Stream.concat(first.stream(), second.stream()).toList();
  }

  /** The conflict with a writer that gave the name to another table. */
  public static CadastreException replaced(TableName table) {
    return new CadastreException(
        CadastreException.Kind.CONFLICT,
        "The name '"
            + table
            + "' was given to another table meanwhile. Check which is meant, and run it again.",
        new NoSuchTableException("%s", table));
  }

  public static CadastreException unknown(LakeTable table, RuntimeException cause) {
    return new CadastreException(
        CadastreException.Kind.COMMIT_UNKNOWN,
        "The commit to '%s' was not confirmed (%s). It either landed whole or not at all; see DESCRIBE HISTORY %s before running it again."
            .formatted(table.name(), table.host().explain(cause).getMessage(), table.name().sql()),
        cause);
  }
}
