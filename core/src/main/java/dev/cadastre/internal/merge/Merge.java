package dev.cadastre.internal.merge;

import static dev.cadastre.CadastreException.badInput;
import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A MERGE. UPDATE and DELETE are merges with no source, whose {@code on} is their WHERE.
 *
 * @param alias what the expressions call the target
 * @param source a query, or null
 */
public record Merge(
    String verb,
    String alias,
    @Nullable String source,
    String sourceAlias,
    String on,
    List<Clause> clauses) {
  /** The rows that a clause is for. */
  public enum When {
    MATCHED,
    NOT_MATCHED,
    NOT_MATCHED_BY_SOURCE
  }

  /** What a clause does to them. */
  public enum Action {
    UPDATE,
    DELETE,
    INSERT,
    NOTHING
  }

  /**
   * A value for a column, or for a member of a struct. In an INSERT, an empty path means the next
   * column.
   */
  public record Assignment(List<String> path, String expression) {}

  /**
   * One WHEN clause. An UPDATE or INSERT with no assignments takes every column from the source.
   */
  public record Clause(When when, String condition, Action action, List<Assignment> assignments) {}

  public static Merge delete(String alias, String where) {
    return new Merge(
        "delete",
        alias,
        null,
        "",
        where,
        List.of(new Clause(When.MATCHED, "true", Action.DELETE, List.of())));
  }

  /** The text of every condition and value. */
  List<String> expressions() {
    List<String> all = new ArrayList<>(List.of(on));
    for (Clause clause : clauses) {
      all.add(clause.condition());
      clause.assignments().forEach(assignment -> all.add(assignment.expression()));
    }
    return all;
  }

  /** A condition is evaluated more than once, so a row could take two clauses, or none. */
  void refuseRandomConditions() {
    String conditions =
        on + clauses.stream().map(clause -> "\n, " + clause.condition()).collect(joining());
    if (clauses.size() > 1 && Mentions.in(conditions, alias).callsRandom()) {
      throw badInput(
          "The conditions of a MERGE with several clauses cannot be random. Draw the value in its source query.");
    }
  }

  boolean erases() {
    return verb.equals("erase");
  }

  List<Clause> clauses(When when) {
    return clauses.stream().filter(clause -> clause.when() == when).toList();
  }
}
