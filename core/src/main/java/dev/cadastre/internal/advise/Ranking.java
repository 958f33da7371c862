package dev.cadastre.internal.advise;

import static java.util.stream.Collectors.joining;

import dev.cadastre.OptimizeResult;
import dev.cadastre.Report;
import dev.cadastre.TableFailure;
import dev.cadastre.internal.table.TableName;
import dev.cadastre.internal.text.TextTable;
import dev.cadastre.internal.text.Units;
import dev.cadastre.internal.workload.Price;
import dev.cadastre.internal.workload.lake.LakeLog;
import dev.cadastre.internal.workload.log.LogPeriod;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The tables of a catalog, the greatest saving first, and the words for that.
 *
 * @param bounded the tables whose bytes read are only an upper bound
 * @param top how many of the best to show
 */
record Ranking(
    List<Ranked> tables,
    Set<TableName> bounded,
    List<TableFailure> failures,
    LakeLog log,
    LogPeriod period,
    Optional<Price> price,
    int top) {
  private static final int NAMES_SHOWN = 8;

  /** What was carried out: each table's account, and the tables that failed. */
  record Applied(Map<TableName, Report> done, List<TableFailure> failures) {}

  /** The tables to change. */
  List<Ranked> best() {
    return tables.stream().filter(table -> table.design() != null).limit(top).toList();
  }

  private long saved() {
    return best().stream().mapToLong(Ranked::bytesSaved).sum();
  }

  private long read(boolean bound) {
    return tables.stream()
        .filter(table -> bounded.contains(table.name()) == bound)
        .mapToLong(Ranked::bytesRead)
        .sum();
  }

  String headline() {
    if (best().isEmpty()) {
      return log.tally().reading() == 0
          ? "No statement of the log reads a table of the catalog."
          : "No table would gain from a new layout.";
    }
    return "Changing %s of %s would save %s a month%s."
        .formatted(
            Units.number(best().size()),
            Units.count(tables.size() + failures.size(), "table"),
            Units.bytes(saved()),
            price.map(known -> ", worth " + known.text(saved()) + " " + known).orElse(""));
  }

  /** The sentences that put the saving in scale. */
  List<String> scale() {
    List<String> lines = new ArrayList<>();
    if (!best().isEmpty()) {
      long cost = best().stream().mapToLong(Ranked::rewriteCost).sum();
      lines.add(
          "That is %s of the %s that queries read%s. Rewriting %s%s is repaid in %s."
              .formatted(
                  Units.percent((double) saved() / read(false)),
                  Units.bytes(read(false)),
                  read(true) == 0
                      ? ""
                      : ", apart from at most "
                          + Units.bytes(read(true))
                          + " of the tables ruled out by size",
                  Units.bytes(best().stream().mapToLong(Ranked::rewriteBytes).sum()),
                  price.map(known -> ", which costs " + known.text(cost) + ",").orElse(""),
                  days((double) cost / saved() * LogPeriod.MONTH)));
    }
    LakeLog.Tally tally = log.tally();
    lines.add(
        "Query log: %s, %s."
            .formatted(Units.count(tally.statements(), "statement"), period.account()));
    StringJoiner left = new StringJoiner(", ", "Left out: ", ".").setEmptyValue("");
    for (Map.Entry<String, Long> kind :
        List.of(
            Map.entry(" that failed", tally.failed()),
            Map.entry(" that cannot be read", tally.unreadable()),
            Map.entry(" that read no table of the catalog", tally.others()))) {
      if (kind.getValue() > 0) {
        left.add(Units.number(kind.getValue()) + kind.getKey());
      }
    }
    if (left.length() > 0) {
      lines.add(left.toString());
    }
    return lines;
  }

  /** The ranking as cells, under a row of headings. */
  List<List<String>> cells() {
    List<List<String>> rows = new ArrayList<>();
    rows.add(row("table", "read a month", "saved", "money", "rewrite", "repaid in", "change"));
    for (Ranked table : best()) {
      rows.add(
          row(
              table.table(),
              Units.bytes(table.bytesRead()),
              Units.bytes(table.bytesSaved()),
              price.map(known -> known.text(table.bytesSaved())).orElse(""),
              Units.bytes(table.rewriteBytes()),
              days(table.daysToRepay().orElseThrow()),
              (table.rewritable() ? "" : "adopt it, then ") + table.design()));
    }
    return rows;
  }

  private List<String> row(String... cells) {
    List<String> row = new ArrayList<>(List.of(cells));
    if (price.isEmpty()) {
      row.remove(3);
    }
    return row;
  }

  /** What became of every other table and name. */
  List<String> rest() {
    List<String> lines = new ArrayList<>();
    List<Ranked> others = tables.subList(best().size(), tables.size());
    for (Ranked.Verdict verdict : Ranked.Verdict.values()) {
      List<Ranked> some = others.stream().filter(table -> table.verdict() == verdict).toList();
      long more = some.stream().mapToLong(Ranked::bytesSaved).sum();
      if (!some.isEmpty()) {
        lines.add(
            "%s %s%s: %s."
                .formatted(
                    Units.count(some.size(), "table"),
                    verdict.words,
                    more == 0 ? "" : " too, " + Units.bytes(more) + " a month in all",
                    listed(some.stream().map(Ranked::table).toList())));
      }
    }
    if (!log.missing().isEmpty()) {
      lines.add(
          "In the log but not in the catalog: %s.%s"
              .formatted(
                  listed(log.missing()),
                  log.missing().keySet().stream().anyMatch(name -> name.contains("/"))
                      ? " CREATE TABLE name USING DELTA LOCATION '...' adds a Delta folder."
                      : ""));
    }
    if (!log.aliases().isEmpty()) {
      lines.add(
          "Taken for tables of the catalog, which has no such namespace: %s."
              .formatted(
                  listed(
                      log.aliases().entrySet().stream()
                          .map(alias -> alias.getKey() + " for " + alias.getValue())
                          .toList())));
    }
    if (!log.ambiguous().isEmpty()) {
      lines.add(
          "Names that fit tables of several namespaces, which share their runs: %s. A column schema_name in the log settles them."
              .formatted(listed(log.ambiguous())));
    }
    lines.addAll(failed());
    return lines;
  }

  List<String> failed() {
    return failures.stream()
        .map(failure -> "Failed on '%s': %s".formatted(failure.table(), failure.message()))
        .toList();
  }

  Report report(Optional<Applied> applied) {
    Report.Builder report = values(applied).line(headline());
    scale().forEach(report::line);
    if (!best().isEmpty()) {
      report.line("\n" + table());
    }
    if (!rest().isEmpty()) {
      report.line("\n" + String.join("\n", rest()));
    }
    if (applied.isPresent()) {
      describe(applied.get(), report);
    } else if (!best().isEmpty()) {
      report.line(
          "\nNothing was changed. --apply carries this out, and --apply --top 1 only the first.");
    }
    return report.build();
  }

  private void describe(Applied applied, Report.Builder report) {
    for (Report done : applied.done().values()) {
      report.line(done.text());
      done.all(OptimizeResult.class).forEach(report::result);
    }
    applied
        .failures()
        .forEach(
            failure ->
                report
                    .result(failure)
                    .line(
                        "\nFailed to rewrite '%s': %s"
                            .formatted(failure.table(), failure.message())));
    best().stream()
        .filter(table -> !table.rewritable())
        .forEach(
            table ->
                report.line(
                    "\n'%s' cannot be rewritten in place. cadastre adopt makes an Iceberg table of it."
                        .formatted(table.table())));
    report.line(
        applied.done().isEmpty()
            ? "\nNothing was changed."
            : "\nRewrote %s. cadastre status --queries LOG measures the saving."
                .formatted(Units.count(applied.done().size(), "table")));
  }

  /** The last column is words, so it stays flush left. */
  private String table() {
    TextTable numbers = new TextTable();
    List<List<String>> rows = cells();
    int last = rows.get(0).size() - 1;
    rows.forEach(row -> numbers.row(row.subList(0, last).toArray(String[]::new)));
    List<String> lines = numbers.render().lines().toList();
    return IntStream.range(0, rows.size())
        .mapToObj(i -> lines.get(i) + "  " + rows.get(i).get(last))
        .collect(joining("\n"));
  }

  Report.Builder values(Optional<Applied> applied) {
    Report.Builder report = Report.builder();
    List<Ranked> shown = tables.stream().limit(top).toList();
    shown.forEach(report::result);
    failures.forEach(report::result);
    List<TableFailure> failed =
        Stream.concat(failures.stream(), applied.stream().flatMap(done -> done.failures().stream()))
            .toList();
    LakeLog.Tally tally = log.tally();
    return report
        .put("statements", tally.statements())
        .put("statements_on_tables", tally.reading())
        .put("statements_failed", tally.failed())
        .put("statements_unreadable", tally.unreadable())
        .put("log_days", period.days())
        .put("bytes_read", read(false))
        .put("bytes_saved", saved())
        .put("money_saved", price.map(known -> known.of(saved())).orElse(null))
        .put(
            "tables",
            shown.stream()
                .map(table -> values(table, applied.map(done -> done.done().get(table.name()))))
                .toList())
        .put("missing", counted(log.missing()))
        .put("ambiguous", counted(log.ambiguous()))
        .put(
            "failures",
            failed.stream()
                .map(
                    failure ->
                        Report.builder()
                            .put("table", failure.table())
                            .put("error", failure.message())
                            .build())
                .toList())
        .put("applied", applied.filter(done -> !done.done().isEmpty()).isPresent());
  }

  private Report values(Ranked table, Optional<Report> rewrite) {
    return Report.builder()
        .put("table", table.table())
        .put("bytes_read", table.bytesRead())
        .put("measured", !bounded.contains(table.name()))
        .put("bytes_saved", table.bytesSaved())
        .put("rewrite_bytes", table.rewriteBytes())
        .put("days_to_repay", table.design() == null ? null : table.daysToRepay().orElseThrow())
        .put("money_saved", price.map(known -> known.of(table.bytesSaved())).orElse(null))
        .put("rewrite_money", price.map(known -> known.of(table.rewriteCost())).orElse(null))
        .put("advice", table.change().orElse("change nothing"))
        .put("verdict", table.verdict().name().toLowerCase(Locale.ROOT))
        .put("table_bytes", table.tableBytes())
        .put("applied", rewrite.isPresent())
        .build();
  }

  private static List<Report> counted(Map<String, Long> names) {
    return busiestFirst(names)
        .map(
            name ->
                Report.builder()
                    .put("table", name.getKey())
                    .put("statements", name.getValue())
                    .build())
        .toList();
  }

  private static Stream<Map.Entry<String, Long>> busiestFirst(Map<String, Long> names) {
    return names.entrySet().stream().sorted(Map.Entry.<String, Long>comparingByValue().reversed());
  }

  private static String listed(Map<String, Long> names) {
    return listed(
        busiestFirst(names)
            .map(name -> name.getKey() + " (" + Units.count(name.getValue(), "statement") + ")")
            .toList());
  }

  private static String listed(List<String> names) {
    return names.stream().limit(NAMES_SHOWN).collect(joining(", "))
        + (names.size() > NAMES_SHOWN
            ? " and " + Units.number(names.size() - NAMES_SHOWN) + " more"
            : "");
  }

  private static String days(double days) {
    return Units.count((long) Math.ceil(days), "day");
  }
}
