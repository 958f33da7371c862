package dev.cadastre.internal.workload.lake;

import dev.cadastre.CadastreException;
import dev.cadastre.internal.catalog.Workspace;
import dev.cadastre.internal.table.CatalogEntry;
import dev.cadastre.internal.table.TableName;
import dev.cadastre.internal.text.Tokens;
import dev.cadastre.internal.workload.log.LogFile;
import dev.cadastre.internal.workload.log.LogSource;
import dev.cadastre.internal.workload.log.LogText;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** A log that is read once, and dealt to the tables of a catalog by the names in its statements. */
public final class LakeLog {
  private static final Set<String> OVERWRITING = Set.of("insert", "alter", "truncate", "overwrite");

  private final Workspace workspace;
  private final LogSource source;
  private final CatalogNames names;
  private final Map<TableName, List<LogFile.Entry>> dealt = new HashMap<>();
  private final Map<TableName, Double> scans = new HashMap<>();
  private final Map<String, Long> missing = new TreeMap<>();
  private final Map<String, Long> ambiguous = new TreeMap<>();
  private final Map<String, List<TableName>> namesakes = new HashMap<>();
  private final List<CatalogEntry> tables;
  private long reading;
  private long failed;
  private long unreadable;

  /** How the statements divide: each is in one of these, or reads no table of the catalog. */
  public record Tally(long statements, long reading, long failed, long unreadable) {
    public long others() {
      return statements - reading - failed - unreadable;
    }
  }

  /**
   * The names that a statement reads, and the tables that it concerns for other reasons, each with
   * the runs to count.
   */
  private record Scanned(
      LogFile.Entry entry, List<List<String>> named, Map<TableName, Double> others) {}

  public LakeLog(Workspace workspace, LogSource source) {
    this.workspace = workspace;
    this.source = source;
    this.names = new CatalogNames(workspace);
    this.tables = names.tables();
    source.entries().stream().map(this::scan).toList().forEach(this::deal);
  }

  public LogSource source() {
    return source;
  }

  public List<CatalogEntry> tables() {
    return tables;
  }

  public Tally tally() {
    return new Tally(source.entries().size(), reading, failed, unreadable);
  }

  /** The names that the catalog lacks, each with its number of statements. */
  public Map<String, Long> missing() {
    return missing;
  }

  /** The names that fit tables of several namespaces, among which their runs are shared. */
  public Map<String, Long> ambiguous() {
    return ambiguous;
  }

  /** The names that were taken for another engine's name of a table here. */
  public Map<String, TableName> aliases() {
    return names.aliases();
  }

  /** How many times a table was scanned, going by names alone. */
  public double scans(TableName table) {
    return scans.getOrDefault(table, 0.0);
  }

  /** The statements that read a table, and those that may have another stake in its layout. */
  public LogSource of(TableName table) {
    return table.namespace().isEmpty() ? source : source.with(dealt.getOrDefault(table, List.of()));
  }

  private Scanned scan(LogFile.Entry entry) {
    List<List<String>> named = List.of();
    workspace.duck().checkCancelled();
    Map<TableName, Double> counts = new LinkedHashMap<>();
    try {
      Tokens tokens = new Tokens(entry.text());
      Set<String> words = new HashSet<>();
      for (int i = 0; i < tokens.size(); i++) {
        words.add(tokens.get(i).text().toLowerCase(Locale.ROOT));
      }
      if (!Collections.disjoint(words, OVERWRITING)) {
        // It may replace a table's partitions without reading it, even if it failed this time.
        words.addAll(LogText.words(entry.text()));
        called(words).forEach(table -> counts.put(table, 0.0));
      }
      if (entry.failed()) {
        failed++;
      } else if (!tokens.is(0, "PREPARE")) {
        named = names.namedIn(tokens);
        named.forEach(parts -> names.hear(parts, entry.namespace()));
      }
    } catch (CadastreException e) {
      if (e.kind() != CadastreException.Kind.BAD_INPUT) {
        throw e;
      }
      called(LogText.words(entry.text())).forEach(table -> counts.put(table, entry.count()));
      if (entry.failed()) {
        failed++;
      } else {
        unreadable++;
      }
    }
    return new Scanned(entry, named, Map.copyOf(counts));
  }

  private void deal(Scanned scanned) {
    LogFile.Entry entry = scanned.entry();
    CatalogNames.Reads reads = names.of(scanned.named(), entry.namespace());
    Map<TableName, Double> counts = new HashMap<>(scanned.others());
    for (String name : reads.missing()) {
      missing.merge(name, 1L, Long::sum);
      namesakes
          .computeIfAbsent(name, this::namedWithin)
          .forEach(table -> counts.put(table, entry.count()));
    }
    reads.ambiguous().forEach(name -> ambiguous.merge(name, 1L, Long::sum));
    reads
        .scans()
        .forEach(
            (table, times) -> {
              scans.merge(table, times * entry.count(), Double::sum);
              counts.put(table, Math.min(1, times) * entry.count());
            });
    if (!reads.scans().isEmpty()) {
      reading++;
    }
    counts.forEach(
        (table, count) ->
            dealt.computeIfAbsent(table, name -> new ArrayList<>()).add(entry.withCount(count)));
  }

  private List<TableName> called(Set<String> words) {
    return words.stream()
        .flatMap(word -> names.called(word).stream())
        .map(CatalogEntry::name)
        .toList();
  }

  /** An unknown {@code v_sales} may be a view of {@code sales} that only the engine knows. */
  private List<TableName> namedWithin(String unknown) {
    String padded = "_" + unknown.substring(unknown.lastIndexOf('.') + 1) + "_";
    return tables.stream()
        .map(CatalogEntry::name)
        .filter(
            table ->
                padded.length() > table.name().length() + 2
                    && padded.contains("_" + table.name().toLowerCase(Locale.ROOT) + "_"))
        .toList();
  }
}
