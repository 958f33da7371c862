package dev.cadastre.internal.workload.lake;

import dev.cadastre.internal.catalog.Warehouse;
import dev.cadastre.internal.catalog.Workspace;
import dev.cadastre.internal.table.CatalogEntry;
import dev.cadastre.internal.table.TableDefinition;
import dev.cadastre.internal.table.TableName;
import dev.cadastre.internal.text.Tokens;
import dev.cadastre.internal.workload.dialect.Dialects;
import dev.cadastre.internal.workload.dialect.FromClauses;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.iceberg.view.View;
import org.jspecify.annotations.Nullable;

/** What the names in a log stand for, among all the tables and views of a catalog. */
final class CatalogNames {
  private final Workspace workspace;
  private final Map<String, List<CatalogEntry>> byName = new HashMap<>();
  private final Map<TableName, Reads> views = new HashMap<>();
  private @Nullable Map<String, CatalogEntry> byLocation;

  /**
   * What one statement or view reads.
   *
   * @param scans how often it names each table; a name that fits several is shared among them
   * @param missing the names that the catalog lacks
   * @param ambiguous the names that fit several tables
   */
  record Reads(Map<TableName, Double> scans, Set<String> missing, Set<String> ambiguous) {
    Reads() {
      this(new LinkedHashMap<>(), new TreeSet<>(), new TreeSet<>());
    }
  }

  CatalogNames(Workspace workspace) {
    this.workspace = workspace;
    for (String namespace : workspace.warehouse().namespaces()) {
      for (CatalogEntry entry : workspace.warehouse().entries(namespace)) {
        byName.computeIfAbsent(fold(entry.name().name()), name -> new ArrayList<>()).add(entry);
      }
    }
  }

  List<CatalogEntry> tables() {
    return byName.values().stream()
        .flatMap(List::stream)
        .filter(entry -> !entry.isView())
        .sorted(Comparator.comparing(entry -> entry.name().toString()))
        .toList();
  }

  /** The tables and views of this name, in any namespace. */
  List<CatalogEntry> called(String name) {
    return byName.getOrDefault(fold(name), List.of());
  }

  Reads of(Tokens tokens, String namespace) {
    Dialects.respell(tokens, workspace.host().today());
    Reads reads = new Reads();
    for (FromClauses.Table table : FromClauses.of(new Tokens(tokens.text()))) {
      List<String> parts = table.reference().parts();
      List<CatalogEntry> found = find(parts, namespace);
      if (found.isEmpty()) {
        TableName name = workspace.warehouse().name(parts);
        reads.missing().add(name.isPath() ? name.name() : fold(String.join(".", parts)));
      } else if (found.size() > 1) {
        reads.ambiguous().add(fold(String.join(".", parts)));
      }
      for (CatalogEntry entry : found) {
        if (entry.isView()) {
          Reads inner = view(entry.name());
          inner
              .scans()
              .forEach(
                  (name, scans) -> reads.scans().merge(name, scans / found.size(), Double::sum));
          reads.missing().addAll(inner.missing());
        } else {
          reads.scans().merge(entry.name(), 1.0 / found.size(), Double::sum);
        }
      }
    }
    return reads;
  }

  /** A prefix that fits none is taken for another engine's name for the namespace. */
  private List<CatalogEntry> find(List<String> parts, String namespace) {
    TableName typed = workspace.warehouse().name(parts);
    if (typed.isPath()) {
      return Stream.ofNullable(byLocation().get(typed.name())).toList();
    }
    List<CatalogEntry> called = called(typed.name());
    if (called.size() > 1) {
      for (String place :
          List.of(
              parts.size() > 1 ? parts.get(parts.size() - 2) : namespace,
              typed.namespace(),
              workspace.session().namespace())) {
        Optional<CatalogEntry> there =
            Warehouse.find(
                typed.name(),
                called.stream()
                    .filter(entry -> entry.name().namespace().equalsIgnoreCase(place))
                    .toList());
        if (there.isPresent()) {
          return List.of(there.get());
        }
      }
    }
    return called;
  }

  private Reads view(TableName name) {
    Reads reads = views.get(name);
    if (reads == null) {
      // A view that names itself ends here.
      views.put(name, new Reads());
      try {
        View view = workspace.warehouse().view(name);
        reads =
            of(
                new Tokens(view.sqlFor("duckdb").sql()),
                view.currentVersion().defaultNamespace().toString());
      } catch (RuntimeException e) {
        workspace.duck().checkCancelled();
        workspace
            .listener()
            .notice(
                "The view '%s' is taken for unknown. %s"
                    .formatted(name, workspace.host().explain(e).getMessage()));
        reads = new Reads(Map.of(), Set.of(name.toString()), Set.of());
      }
      views.put(name, reads);
    }
    return reads;
  }

  private Map<String, CatalogEntry> byLocation() {
    if (byLocation == null) {
      byLocation = new HashMap<>();
      for (CatalogEntry entry : tables()) {
        try {
          if (entry.kind().equals(TableDefinition.DELTA_FORMAT)) {
            byLocation.putIfAbsent(workspace.warehouse().load(entry).location(), entry);
          }
        } catch (RuntimeException e) {
          // It is reported when its turn comes.
          workspace.duck().checkCancelled();
        }
      }
    }
    return byLocation;
  }

  private static String fold(String name) {
    return name.toLowerCase(Locale.ROOT);
  }
}
