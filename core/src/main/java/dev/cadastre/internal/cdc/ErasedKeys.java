package dev.cadastre.internal.cdc;

import static java.util.stream.Collectors.joining;

import dev.cadastre.MergeOptions;
import dev.cadastre.internal.cdc.debezium.Debezium;
import dev.cadastre.internal.cdc.debezium.DebeziumTimes;
import dev.cadastre.internal.cdc.debezium.LogPosition;
import dev.cadastre.internal.engine.DuckTypes;
import dev.cadastre.internal.engine.Rows;
import dev.cadastre.internal.table.Change;
import dev.cadastre.internal.table.Columns;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.state.TombstonePage;
import dev.cadastre.internal.text.Sql;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Stream;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/**
 * Keeps changes from bringing erased rows back. One page of the ledger, which never expires, holds
 * a hash of each erased key, and how far its changes had come. A change passes if it is surely
 * newer than those, and is not dated before the erasure.
 */
public final class ErasedKeys {

  /** The names that SQL gives to the page's {@link #columns}. */
  static final String NAMES = "digest, signature, bound, last, noted";

  private final ChangeBatch changes;
  private final MergeOptions options;
  private final Set<Long> old = new HashSet<>();
  private final Set<Meeting> doubted = new HashSet<>();
  private final Set<Meeting> cleared = new HashSet<>();

  /** A change, and the time of one erasure of its key. */
  private record Meeting(long pos, long erased) {}

  private ErasedKeys(ChangeBatch changes, MergeOptions options) {
    this.changes = changes;
    this.options = options;
  }

  /**
   * A key's hash; a {@link MergeKey}'s signature; a JSON list of the order's values in one change,
   * if any is known; whether no later change was merged; and the time of the erasure.
   */
  public static List<NestedField> columns() {
    return List.of(
        NestedField.optional(1, "digest", Types.StringType.get()),
        NestedField.optional(2, "signature", Types.StringType.get()),
        NestedField.optional(3, "bound", Types.StringType.get()),
        NestedField.optional(4, "last", Types.BooleanType.get()),
        NestedField.optional(5, "noted", Types.LongType.get()));
  }

  /** SQL for the hash of a row's key. It outlasts a wider type, and differs from table to table. */
  public static String digest(LakeTable table, List<NestedField> key) {
    StringJoiner text = new StringJoiner(", ", "sha256(concat_ws(' ', ", "))");
    text.add(Sql.string(table.id()));
    for (NestedField column :
        key.stream().sorted(Comparator.comparing(NestedField::fieldId)).toList()) {
      String value = Rows.column(column);
      if (DuckTypes.hasZone(column.type())) {
        value = "epoch_us(" + value + ")";
      } else if (DuckTypes.isFloating(column.type())) {
        value = "CAST(" + value + " AS DOUBLE) + 0";
      }
      text.add("%s, coalesce(hex(CAST(%s AS VARCHAR)), '-')".formatted(column.fieldId(), value));
    }
    return text.toString();
  }

  /** A query for each page of erasures. */
  public static List<String> marks(LakeTable table) {
    return TombstonePage.of(table, TombstonePage.ERASED).stream()
        .map(
            page ->
                "FROM (%s) AS marks(%s)"
                    .formatted(new TombstoneFiles(table).read(page).sql(), NAMES))
        .toList();
  }

  /** Drops the changes to erased rows. The rider fails if more are erased before the commit. */
  static Change holdBack(ChangeBatch changes, MergeOptions options) {
    if (options.allowErased()) {
      return Change.NONE;
    }
    List<TombstonePage> pages = TombstonePage.of(changes.target(), TombstonePage.ERASED);
    if (!pages.isEmpty()) {
      new ErasedKeys(changes, options).drop();
    }
    return Change.requiring(
        now -> pages.equals(TombstonePage.of(now, TombstonePage.ERASED)), "it erased rows");
  }

  private void drop() {
    String met =
        changes
            .duck()
            .keep(
                "erased",
                """
                SELECT c.*, noted, CASE WHEN signature = %s THEN bound END AS bound, last
                FROM %s c JOIN (%s) ON digest = %s"""
                    .formatted(
                        Sql.string(MergeKey.of(changes, options).signature()),
                        changes.table(),
                        Sql.unionAll(marks(changes.target())),
                        digest(changes.target(), changes.key())));
    if (changes.duck().rowsOf("FROM " + met) == 0) {
      return;
    }
    NestedField position = changes.position();
    String questions =
        "SELECT pos, noted, bound ->> 0, last, %s, %s, %s FROM %s c"
            .formatted(
                position == null ? isNewer() : Rows.column(position),
                isFresh(met),
                isBacklog(met),
                met);
    changes.duck().forEach(questions, this::judge);
    doubted.removeAll(cleared);
    doubted.forEach(meeting -> old.add(meeting.pos()));
    String dropped =
        changes
            .duck()
            .fill(
                "erased",
                "pos BIGINT",
                rows -> {
                  for (long pos : old) {
                    rows.beginRow().append(pos).endRow();
                  }
                });
    changes.drop(Tally.Fate.ERASED, "FROM " + dropped);
  }

  private void judge(ResultSet row) throws SQLException {
    Meeting meeting = new Meeting(row.getLong(1), row.getLong(2));
    String bound = row.getString(3);
    if (row.getBoolean(7)) {
      old.add(meeting.pos());
    } else if (!row.getBoolean(6)) {
      doubted.add(meeting);
    }
    if (bound == null) {
      return;
    }
    boolean newer =
        changes.position() == null
            ? row.getBoolean(5)
            : LogPosition.parse(row.getString(5), 0)
                .isNewerThan(LogPosition.parse(bound, meeting.erased()));
    if (!newer) {
      old.add(meeting.pos());
    } else if (row.getBoolean(4)) {
      cleared.add(meeting);
    }
  }

  /**
   * A condition that the change {@code c} is dated before the erasure, however new it is to the
   * table. A key that outlived the erasure of its other versions still takes such changes.
   */
  private String isBacklog(String met) {
    NestedField time =
        Stream.concat(
                Stream.ofNullable(changes.column(Debezium.TIME)), changes.order().stream().limit(1))
            .filter(ErasedKeys::isDated)
            .findFirst()
            .orElse(null);
    if (time == null) {
      return "false";
    }
    NestedField stored = time;
    if (options.contract() == MergeOptions.Contract.SCD2) {
      stored = Columns.find(changes.target().schema(), options.historyColumns().get(0));
    } else if (changes.position() != null) {
      stored = changes.position();
    }
    List<NestedField> read = new ArrayList<>(changes.key());
    String older = "true";
    if (stored.fieldId() < ChangeBatch.FIRST_SPARE_ID) {
      read.add(stored);
      String value = "t." + Rows.column(stored);
      if (isDated(stored)) {
        older = "epoch_ms(" + value + ") <= noted";
      } else if (stored.equals(changes.position())) {
        older = LogPosition.committedIn(value) + " <= noted";
      }
    }
    long span = time.type().typeId() == Type.TypeID.DATE ? Duration.ofDays(1).toMillis() : 0;
    return "(epoch_ms(%s) + %s <= noted) IS TRUE AND NOT EXISTS (FROM (%s) t WHERE %s AND (%s) IS NOT FALSE)"
        .formatted(
            Rows.column(time),
            span,
            changes.targetRows(met, read),
            changes.sameKey("t", "c"),
            older);
  }

  private static boolean isDated(NestedField column) {
    return DebeziumTimes.isTime(column.type()) && column.type().typeId() != Type.TypeID.TIME;
  }

  /** A condition that the change {@code c} comes after the bound. */
  private String isNewer() {
    List<NestedField> order = changes.order();
    if (order.isEmpty()) {
      return "false";
    }
    String bound =
        order.stream()
            .map(
                column ->
                    "TRY_CAST(bound ->> %s AS %s)"
                        .formatted(order.indexOf(column), DuckTypes.sql(column.type())))
            .collect(joining(", ", order.size() == 1 ? "(" : "row(", ")"));
    return "(" + changes.orderOf("c") + " > " + bound + ") IS TRUE";
  }

  /**
   * Where a key's last change is unknown: a condition that the change {@code c} happened after the
   * erasure, or is to a row that the table has, which was not erased or has been put back.
   */
  private String isFresh(String met) {
    StringJoiner fresh = new StringJoiner(" OR ", "(", ") IS TRUE").add("false");
    Stream.concat(
            Stream.ofNullable(changes.column(Debezium.TIME)), changes.order().stream().limit(1))
        .filter(column -> column.type().typeId() == Type.TypeID.TIMESTAMP)
        .findFirst()
        .ifPresent(time -> fresh.add("epoch_ms(" + Rows.column(time) + ") > noted"));
    // A history of events can keep a key while it loses some versions, which no column places.
    if (changes.position() == null || options.contract() != MergeOptions.Contract.SCD2) {
      fresh.add(
          "EXISTS (FROM (%s) t WHERE %s)"
              .formatted(changes.targetRows(met, changes.key()), changes.sameKey("t", "c")));
    }
    return fresh.toString();
  }
}
