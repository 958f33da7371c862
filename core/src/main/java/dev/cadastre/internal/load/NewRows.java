package dev.cadastre.internal.load;

import dev.cadastre.Report;
import dev.cadastre.WriteResult;
import dev.cadastre.internal.text.Units;

/** Rows that went into a table as new files. */
public record NewRows(String table, boolean created, long rows, long files) implements WriteResult {
  /** A report that opens with a verb such as "Appended to". */
  public Report.Builder describe(Report.Builder report, String verb) {
    return report
        .result(this)
        .line(
            "%s %s: %s in %s."
                .formatted(verb, table, Units.count(rows, "row"), Units.count(files, "file")))
        .put("table", table)
        .put("rows", rows)
        .put("files", files);
  }
}
