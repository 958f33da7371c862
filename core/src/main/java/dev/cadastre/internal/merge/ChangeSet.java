package dev.cadastre.internal.merge;

import static dev.cadastre.CadastreException.badInput;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.cadastre.CadastreException;
import dev.cadastre.MergeOptions;
import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.engine.DuckErrors;
import dev.cadastre.internal.engine.Rows;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.load.Input;
import dev.cadastre.internal.table.Columns;
import dev.cadastre.internal.table.IcebergTable;
import dev.cadastre.internal.table.NewColumns;
import dev.cadastre.internal.table.Skipping;
import dev.cadastre.internal.text.Sql;
import dev.cadastre.internal.text.SqlLexer;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * Changes in a temporary table. It has the columns of {@code carried} and {@code order} under their
 * ids, then {@code deleted}, {@code pos} for the order of arrival, and a flag such as {@code u7}
 * for each column that a change may leave as it was.
 *
 * @param target the table as it will be once {@code added} are
 * @param carried the target's columns that the changes have
 * @param order the columns that say which change is later; some may not be the target's
 * @param partial those of the carried columns that have a flag
 */
record ChangeSet(
    IcebergTable target,
    NewColumns added,
    String table,
    List<NestedField> key,
    List<NestedField> carried,
    List<NestedField> order,
    List<NestedField> partial) {
  /** Ids for columns that no table has. */
  private static final int FIRST_SPARE_ID = 1_000_000_000;

  static ChangeSet read(
      IcebergTable table,
      Function<List<NestedField>, Input> reader,
      MergeOptions options,
      boolean debezium) {
    Input input =
        reader.apply(table.schema().columns().stream().map(NestedField::asOptional).toList());
    String deleteWhen = options.deleteWhen().orElse(debezium ? Debezium.DELETED : "false");
    List<String> orderNames =
        options.orderBy().isEmpty() && debezium && options.contract() != MergeOptions.Contract.SCD2
            ? List.of(Debezium.POSITION)
            : options.orderBy();
    NewColumns added =
        new NewColumns(toAdd(table, input, options, deleteWhen, orderNames, debezium));
    if (options.contract() == MergeOptions.Contract.SCD2) {
      added =
          History.withColumns(
              added,
              table.schema(),
              Stream.concat(table.schema().columns().stream(), input.extra().stream()).toList(),
              options);
    }
    IcebergTable target = added.preview(table);
    List<NestedField> carried = target.schema().columns().stream().filter(input::has).toList();
    AtomicInteger ids = new AtomicInteger(FIRST_SPARE_ID);
    List<NestedField> spare =
        input.extra().stream()
            .filter(column -> target.schema().asStruct().field(column.name()) == null)
            .toList();
    List<NestedField> all = new ArrayList<>(carried.stream().map(NestedField::asOptional).toList());
    all.addAll(
        TypeUtil.assignFreshIds(Types.StructType.of(spare), ids::incrementAndGet)
            .asStructType()
            .fields());
    List<NestedField> key =
        options.key().stream().map(name -> Columns.orderable(target.schema(), name)).toList();
    for (NestedField column : key) {
      if (!input.lacks(column).equals("false")) {
        throw badInput("A change file lacks the key column '" + column.name() + "'.");
      }
    }
    List<NestedField> order =
        orderNames.stream().map(name -> Columns.orderable(new Schema(all), name)).toList();
    NestedField unchanged = debezium ? Types.StructType.of(all).field(Debezium.UNCHANGED) : null;
    List<NestedField> partial =
        carried.stream()
            .filter(
                column ->
                    !input.lacks(column).equals("false")
                        || (unchanged != null
                            && !key.contains(column)
                            && Debezium.mayBeWithheld(column.type())))
            .toList();
    Duck duck = table.workspace().duck();
    String staged = stage(duck, input, all, partial, unchanged, deleteWhen);
    for (NestedField column : order) {
      if (duck.rowsOf("FROM " + staged + " WHERE " + Rows.column(column) + " IS NULL") > 0) {
        throw badInput(
            "A change has no value for '"
                + column.name()
                + "', so its place in the order is unknown.");
      }
    }
    ChangeSet changes = new ChangeSet(target, added, staged, key, carried, order, partial);
    if (unchanged != null) {
      Debezium.fillAcrossKeyChanges(changes, new Schema(all));
    }
    return changes;
  }

  /** Columns that only say what a change is, such as its operation, stay out of the table. */
  private static List<NestedField> toAdd(
      IcebergTable table,
      Input input,
      MergeOptions options,
      String deleteWhen,
      List<String> order,
      boolean debezium) {
    Set<String> words =
        SqlLexer.tokenize(deleteWhen).stream()
            .map(token -> token.text().toLowerCase(Locale.ROOT))
            .collect(toSet());
    List<NestedField> added = new ArrayList<>();
    for (NestedField column : input.extra()) {
      boolean orders = order.stream().anyMatch(column.name()::equalsIgnoreCase);
      boolean marks = words.contains(column.name().toLowerCase(Locale.ROOT));
      boolean ours = debezium && column.name().startsWith(Debezium.PREFIX);
      if (options.contract() == MergeOptions.Contract.APPEND_ONLY && (orders || marks)) {
        added.add(column);
      } else if (!marks && !ours && options.reading().addColumns()) {
        added.add(column);
      } else if (!marks && !ours && !orders) {
        throw input.unknown(column, table);
      }
    }
    return added;
  }

  private static String stage(
      Duck duck,
      Input input,
      List<NestedField> all,
      List<NestedField> partial,
      @Nullable NestedField unchanged,
      String deleteWhen) {
    String flags =
        partial.stream()
            .map(
                column ->
                    ", "
                        + input.lacks(column)
                        + (unchanged == null
                            ? ""
                            : " OR coalesce(list_contains(%s, %s), false)"
                                .formatted(Rows.column(unchanged), Sql.string(column.name())))
                        + " AS u"
                        + column.fieldId())
            .collect(joining());
    String byName =
        all.stream()
            .map(column -> Sql.name(column.name()) + " AS " + Rows.column(column))
            .collect(joining(", "));
    String named =
        "SELECT %s, pos AS \"cadastre$pos\" FROM (%s)"
            .formatted(Rows.named(all), input.as(all).sql());
    try {
      return duck.keep(
          "changes",
          "SELECT *%s FROM (SELECT %s, (%s\n) IS TRUE AS deleted, \"cadastre$pos\" AS pos FROM (%s))"
              .formatted(flags, byName, deleteWhen, named));
    } catch (CadastreException e) {
      throw new CadastreException(e.kind(), DuckErrors.withoutExcerpt(e), e);
    }
  }

  /** Whether the target itself shows how recent each row is. */
  boolean targetHasOrder() {
    return order.stream().allMatch(column -> column.fieldId() < FIRST_SPARE_ID);
  }

  /** A condition that two relations have the same key. */
  String sameKey(String first, String second) {
    return key.stream()
        .map(Rows::column)
        .map(column -> first + "." + column + " IS NOT DISTINCT FROM " + second + "." + column)
        .collect(joining(" AND "));
  }

  /** A value that orders a relation's rows from the earliest change to the latest. */
  String orderOf(String relation) {
    return order.stream()
        .map(column -> relation + "." + Rows.column(column))
        .collect(joining(", ", order.size() == 1 ? "(" : "row(", ")"));
  }

  /** The target's rows that may have one of the keys in a table. */
  String targetRows(String keys) {
    Filter filter = KeyFilter.of(target.workspace().duck(), key, keys);
    return target.scanToJoin(
        new Skipping(target, filter).files(), target.schema().columns(), filter);
  }
}
