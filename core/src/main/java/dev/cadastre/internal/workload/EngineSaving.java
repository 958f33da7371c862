package dev.cadastre.internal.workload;

import static java.util.Objects.requireNonNull;

import dev.cadastre.CadastreException;
import dev.cadastre.internal.workload.log.LogFile;
import dev.cadastre.internal.workload.log.LogTimes;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/**
 * What an engine itself recorded of the same kinds of statement before and after a rewrite. Bytes
 * are those of one run, with its other tables, in the mix of the time after.
 *
 * @param kinds the forms of statement, apart from literals, that ran on both sides
 */
public record EngineSaving(
    long kinds, long runsBefore, long runsAfter, long bytesBefore, long bytesAfter) {
  /** The runs of one form on one side. */
  private record Total(double runs, double bytes) {
    Total plus(Total other) {
      return new Total(runs + other.runs, bytes + other.bytes);
    }
  }

  /**
   * Statements that may have run between the rewrite's start and its end count for neither side.
   */
  public static Optional<EngineSaving> of(Workload log, LogTimes times, long start, long end) {
    Map<String, Total> before = new HashMap<>();
    Map<String, Total> after = new HashMap<>();
    for (LogFile.Entry entry : log.statements()) {
      LogTimes.Moment moment = times.moment(entry.time()).orElse(null);
      if (moment != null
          && entry.bytes() > 0
          && entry.count() > 0
          && (moment.latest() < start || moment.earliest() > end)) {
        Map<String, Total> side = moment.latest() < start ? before : after;
        side.merge(
            form(entry.text()),
            new Total(entry.count(), entry.count() * entry.bytes()),
            Total::plus);
      }
    }
    after.keySet().retainAll(before.keySet());
    if (after.isEmpty()) {
      return Optional.empty();
    }
    Total now = after.values().stream().reduce(Total::plus).orElseThrow();
    double runsBefore = 0;
    double unchanged = 0;
    for (Map.Entry<String, Total> kind : after.entrySet()) {
      Total then = requireNonNull(before.get(kind.getKey()));
      runsBefore += then.runs();
      unchanged += kind.getValue().runs() * then.bytes() / then.runs();
    }
    return Optional.of(
        new EngineSaving(
            after.size(),
            Math.round(runsBefore),
            Math.round(now.runs()),
            Math.round(unchanged / now.runs()),
            Math.round(now.bytes() / now.runs())));
  }

  private static String form(String sql) {
    try {
      return Representatives.form(sql).toLowerCase(Locale.ROOT);
    } catch (CadastreException e) {
      return sql;
    }
  }
}
