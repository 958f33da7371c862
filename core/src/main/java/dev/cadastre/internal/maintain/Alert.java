package dev.cadastre.internal.maintain;

import dev.cadastre.Report;
import java.util.List;
import java.util.Locale;

/** Something about a table that is worth paging a person for. */
record Alert(Kind kind, String message) {
  /** Its name in lower case is what programs see. */
  enum Kind {
    UNREADABLE,
    READS_DEGRADED,
    MASKS_PILED_UP,
    RETENTION_OVERDUE,
    MAINTENANCE_STOPPED
  }

  /** Adds the keys that say whether a table pages, and why. */
  static Report.Builder describe(List<Alert> alerts, Report.Builder report) {
    return report
        .put("needs_attention", !alerts.isEmpty())
        .put("alerts", alerts.stream().map(Alert::report).toList());
  }

  private Report report() {
    return Report.builder()
        .put("kind", kind.name().toLowerCase(Locale.ROOT))
        .put("message", message)
        .build();
  }
}
