package dev.cadastre.internal.cdc.debezium;

import static dev.cadastre.CadastreException.badInput;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import dev.cadastre.internal.catalog.Warehouse;
import dev.cadastre.internal.cdc.Notes;
import dev.cadastre.internal.table.Change;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.TableName;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Keeps the events of other tables out of a table, which remembers whose events it takes. */
public final class SourceTables {
  private static final String PROPERTY = "cadastre.merge.source";

  private final Warehouse warehouse;
  private final TableName target;
  private final @Nullable LakeTable table;
  private final List<String> chosen;
  private final List<String> remembered;
  private final Map<String, Boolean> met = new HashMap<>();
  private List<String> accepted;

  /** {@code table} is null if it does not exist yet; {@code chosen} is the user's choice. */
  public SourceTables(
      Warehouse warehouse, TableName target, @Nullable LakeTable table, List<String> chosen) {
    this.warehouse = warehouse;
    this.target = target;
    this.table = table;
    this.chosen = chosen;
    this.remembered = table == null ? List.of() : Notes.read(table, PROPERTY);
    this.accepted = chosen.isEmpty() ? remembered : chosen;
  }

  /** Whether to take an event. It is left out only if the user has chosen other tables. */
  boolean takes(JsonNode source, String place) {
    if (!source.hasNonNull("table") && !source.hasNonNull("collection")) {
      return true;
    }
    String name =
        Stream.of("db", "keyspace", "schema", "table", "collection")
            .map(part -> source.path(part).asText(""))
            .filter(part -> !part.isEmpty())
            .collect(joining("."));
    return met.computeIfAbsent(name, first -> decide(name, place));
  }

  private boolean decide(String name, String place) {
    if (accepted.isEmpty()) {
      refuseNeighbours(name, place);
      accepted = List.of(name);
    }
    boolean own = accepted.stream().anyMatch(one -> endsWith(name, one) || endsWith(one, name));
    if (!own && chosen.isEmpty()) {
      throw badInput(
          "%s is an event of %s, but '%s' takes those of %s. Nothing was changed. Pass --source-table with the tables to take, and the others are skipped."
              .formatted(place, name, target, String.join(", ", accepted)));
    }
    return own;
  }

  /** The first events may bear any name, except one that points to another table here. */
  private void refuseNeighbours(String name, String place) {
    String plain = name.substring(name.lastIndexOf('.') + 1).toLowerCase(Locale.ROOT);
    TableName namesake = new TableName(target.namespace(), plain);
    if (table != null
        && !target.name().toLowerCase(Locale.ROOT).contains(plain)
        && warehouse.find(namesake).isPresent()) {
      throw badInput(
          "%s is an event of %s, which seems meant for '%s'. If it belongs in '%s', pass --source-table %2$s."
              .formatted(place, name, namesake, target));
    }
  }

  private boolean isRemembered(String name) {
    return remembered.stream().anyMatch(known -> endsWith(known, name));
  }

  private static boolean endsWith(String name, String end) {
    return ("." + name).toLowerCase(Locale.ROOT).endsWith("." + end.toLowerCase(Locale.ROOT));
  }

  /** Remembers the choice, once every event has been seen. */
  public Change rider() {
    if (accepted.equals(remembered) || met.isEmpty()) {
      return Change.NONE;
    } else if (!met.containsValue(true) && chosen.stream().allMatch(this::isRemembered)) {
      return Change.NONE;
    } else if (!met.containsValue(true)) {
      // A mistyped name would otherwise skip every event, and a watcher would not return to them.
      throw badInput(
          "No event is of %s. Correct --source-table: the events are of %s."
              .formatted(
                  String.join(", ", chosen), String.join(", ", new TreeSet<>(met.keySet()))));
    }
    String before = table == null ? null : table.properties().get(PROPERTY);
    return Change.requiring(
            now -> Objects.equals(before, now.properties().get(PROPERTY)), "it took other events")
        .and(Notes.write(PROPERTY, accepted));
  }
}
