package dev.cadastre.internal.cdc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.cadastre.MergeOptions;
import dev.cadastre.internal.engine.Rows;
import dev.cadastre.internal.table.Change;
import dev.cadastre.internal.table.Columns;
import dev.cadastre.internal.table.LakeTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.TreeSet;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.iceberg.types.Types.NestedField;

/**
 * The key that changes are merged by. The table notes it, so that an erasure knows what to remember
 * of its rows.
 *
 * @param signature stands for the key and order columns
 * @param shown the table's columns that place a row in that order, if it has them
 * @param last whether they show a row's last change, and not just when it began to hold
 */
public record MergeKey(
    String signature, List<NestedField> columns, List<NestedField> shown, boolean last) {
  private static final String PREFIX = "cadastre.merge.key.";

  static MergeKey of(ChangeBatch changes, MergeOptions options) {
    NestedField position = changes.position();
    List<NestedField> order = position == null ? changes.order() : List.of(position);
    String signature = signature(changes.key(), order);
    if (options.contract() != MergeOptions.Contract.SCD2) {
      return new MergeKey(
          signature, changes.key(), changes.targetHasOrder() ? order : List.of(), true);
    }
    NestedField from = Columns.find(changes.target().schema(), options.historyColumns().get(0));
    return new MergeKey(
        signature, changes.key(), position == null ? List.of(from) : List.of(), false);
  }

  static String signature(List<NestedField> key, List<NestedField> order) {
    String identity =
        Rows.columns(key)
            + order.stream()
                .map(column -> " " + column.name().toLowerCase(Locale.ROOT))
                .collect(joining());
    return UUID.nameUUIDFromBytes(identity.getBytes(UTF_8)).toString().substring(0, 8);
  }

  /** The keys that merges have noted, and whose columns the table still has. */
  public static List<MergeKey> noted(LakeTable table) {
    List<MergeKey> keys = new ArrayList<>();
    for (String property : new TreeSet<>(table.properties().keySet())) {
      List<String> words = property.startsWith(PREFIX) ? Notes.read(table, property) : List.of();
      if (words.size() == 3 && !find(table, words.get(0)).isEmpty()) {
        keys.add(
            new MergeKey(
                property.substring(PREFIX.length()),
                find(table, words.get(0)),
                find(table, words.get(1)),
                words.get(2).equals("last")));
      }
    }
    return keys;
  }

  /** The columns with these {@link #ids}, or none unless the table has them all. */
  public static List<NestedField> find(LakeTable table, String ids) {
    List<NestedField> columns = new ArrayList<>();
    for (String id : ids.split("\\.", -1)) {
      NestedField column =
          id.matches("\\d{1,9}") ? table.schema().asStruct().field(Integer.parseInt(id)) : null;
      if (column == null) {
        return List.of();
      }
      columns.add(column);
    }
    return columns;
  }

  public static String ids(Stream<NestedField> columns) {
    String ids = columns.map(column -> Integer.toString(column.fieldId())).collect(joining("."));
    return ids.isEmpty() ? "-" : ids;
  }

  /** Notes the key, unless the table has it already. */
  Change rider(LakeTable table) {
    List<String> words =
        List.of(ids(columns.stream()), ids(shown.stream()), last ? "last" : "since");
    if (words.equals(Notes.read(table, PREFIX + signature))) {
      return Change.NONE;
    }
    return Notes.write(PREFIX + signature, words);
  }
}
