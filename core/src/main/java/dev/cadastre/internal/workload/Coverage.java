package dev.cadastre.internal.workload;

import dev.cadastre.Report;
import dev.cadastre.internal.text.Units;
import dev.cadastre.internal.workload.log.LogFile;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * How much of a log a layout rests on. Each statement is used, or has one reason why not.
 *
 * @param notes what was left out of statements, whether or not the rest of them was used
 */
public record Coverage(
    long statements, long reading, long used, List<Reason> unused, List<Reason> notes) {
  private static final int REASONS_SHOWN = 8;
  private static final int EXAMPLE_LENGTH = 90;

  /** A reason, how many statements it applies to, and the first of them. */
  public record Reason(String text, long count, long line, String example, String file) {}

  /** Counts reasons as they come. */
  static final class Tally {
    private final Map<String, Reason> reasons = new LinkedHashMap<>();

    void add(String reason, LogFile.Entry entry) {
      Reason old = reasons.get(reason);
      reasons.put(
          reason,
          old == null
              ? new Reason(reason, 1, entry.line(), example(entry.text()), entry.file())
              : new Reason(reason, old.count() + 1, old.line(), old.example(), old.file()));
    }

    List<Reason> reasons() {
      return reasons.values().stream()
          .sorted(Comparator.comparingLong(Reason::count).reversed())
          .toList();
    }
  }

  /** A statement's beginning. Its strings are left out, since one may be a password. */
  private static String example(String statement) {
    String start = statement.substring(0, Math.min(statement.length(), 20 * EXAMPLE_LENGTH));
    String plain =
        start
            .replaceAll("(?s)'(?:[^'\\\\]++|\\\\.|'')*+'?|\\$\\$.*", "'...'")
            .replaceAll(
                "(?is)(password|secret|token|credential|identified|access_?key).*", "$1 ...")
            .replaceAll("[\\s\\p{Cntrl}]+", " ")
            .strip();
    return plain.length() <= EXAMPLE_LENGTH ? plain : plain.substring(0, EXAMPLE_LENGTH) + "...";
  }

  public void describe(Report.Builder report) {
    report.line(
        "Query log: %s, of which %s read the table, and %s used."
            .formatted(
                Units.count(statements, "statement"),
                Units.number(reading),
                Units.number(used) + (used == 1 ? " is" : " are")));
    list(report, unused, "not used");
    list(report, notes, "noted");
    report.put("statements", statements).put("statements_on_table", reading);
    report
        .put("queries_used", used)
        .put("not_used", values(unused))
        .put("log_notes", values(notes));
  }

  private static void list(Report.Builder report, List<Reason> reasons, String label) {
    for (Reason reason : reasons.subList(0, Math.min(reasons.size(), REASONS_SHOWN))) {
      report.line("  %s %s: %s.".formatted(Units.number(reason.count()), label, reason.text()));
      if (!reason.example().isEmpty()) {
        report.line(
            "      %sline %s: %s"
                .formatted(
                    reason.file().isEmpty() ? "" : reason.file() + ", ",
                    reason.line(),
                    reason.example()));
      }
    }
    long rest = reasons.stream().skip(REASONS_SHOWN).mapToLong(Reason::count).sum();
    if (rest > 0) {
      report.line(
          "  %s %s for other reasons, which --format json lists."
              .formatted(Units.number(rest), label));
    }
  }

  private static List<Report> values(List<Reason> reasons) {
    return reasons.stream()
        .map(
            reason ->
                Report.builder()
                    .put("reason", reason.text())
                    .put("count", reason.count())
                    .put("first_file", reason.file())
                    .put("first_line", reason.line())
                    .put("example", reason.example())
                    .build())
        .toList();
  }
}
