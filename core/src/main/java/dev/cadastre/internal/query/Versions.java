package dev.cadastre.internal.query;

import static dev.cadastre.CadastreException.badInput;

import dev.cadastre.internal.engine.DuckValues;
import dev.cadastre.internal.table.History;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.Version;
import java.math.BigInteger;
import java.util.Optional;
import org.apache.iceberg.types.Types;

/** Finds the snapshot that time travel, or a rollback, names. */
public final class Versions {
  private Versions() {}

  /** The table as time travel shows it. A branch lives on, and so has the table's own columns. */
  static LakeTable travel(LakeTable table, String text, boolean isTime) {
    History history = table.history();
    History.Ref named = history.refs().get(unquoted(text));
    if (!isTime && named != null) {
      return history.at(named);
    }
    return history.at(find(table, text, isTime));
  }

  private static String unquoted(String text) {
    return text.strip().replaceAll("^'|'$", "");
  }

  /** {@code text} is a snapshot's id, a branch or tag in quotes, or an expression for a moment. */
  public static Version find(LakeTable table, String text, boolean isTime) {
    Optional<Version> found =
        isTime ? byTime(table, text) : byName(table.history(), unquoted(text));
    return found.orElseThrow(
        () ->
            badInput(
                "Table '%s' has no snapshot %s %s. DESCRIBE HISTORY %s lists those it has."
                    .formatted(
                        table.name(), isTime ? "as old as" : "named", text, table.name().sql())));
  }

  private static Optional<Version> byTime(LakeTable table, String text) {
    Object micros = DuckValues.evaluate(table.host().duck(), Types.TimestampType.withZone(), text);
    return Optional.ofNullable((Long) micros)
        .flatMap(time -> table.history().asOf(Math.floorDiv(time, 1000)));
  }

  private static Optional<Version> byName(History history, String name) {
    History.Ref named = history.refs().get(name);
    if (named != null) {
      return Optional.of(named.version());
    } else if (name.matches("-?\\d{1,19}")) {
      return history.find(new BigInteger(name).longValue());
    }
    return Optional.empty();
  }
}
