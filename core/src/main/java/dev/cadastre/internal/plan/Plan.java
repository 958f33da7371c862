package dev.cadastre.internal.plan;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.cadastre.internal.catalog.Workspace;
import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.engine.DuckErrors;
import dev.cadastre.internal.engine.DuckTypes;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.text.Sql;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.regex.Pattern;
import org.apache.iceberg.Schema;
import org.jspecify.annotations.Nullable;

/** DuckDB's plan of a query over empty stand-ins. Its form is internal, and pinned by tests. */
public final class Plan {
  /** A function that stands, in a logged statement, for what only its own engine can compute. */
  public static final String UNKNOWN_FUNCTION = "vector_type";

  /** Running a statement costs almost as much as the planning that it asks for. */
  public static final int BATCH = 100;

  private static final int BATCH_CHARACTERS = 200_000;
  private static final Pattern NAN = Pattern.compile("(\"is_null\":false,\"value\":)-?NAN");
  private static final ObjectMapper JSON =
      new ObjectMapper(
          JsonFactory.builder()
              .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
              .streamReadConstraints(StreamReadConstraints.builder().maxNestingDepth(2500).build())
              .build());

  /**
   * Only expressions are simplified. The other optimisers would draw conclusions from the
   * stand-ins' emptiness, share a CTE among its uses, or leave a plan that DuckDB cannot serialise.
   */
  private static final String SETTINGS =
      """
      SET VARIABLE "cadastre$off" =
        (SELECT string_agg(name, ',') FROM duckdb_optimizers() WHERE name <> 'expression_rewriter');
      SET disabled_optimizers = getvariable('cadastre$off');
      SET delim_join_as_cte = false;
      SET scalar_subquery_error_on_multiple_rows = false
      """;

  private static final String USUAL_SETTINGS =
      "RESET disabled_optimizers; RESET delim_join_as_cte; RESET scalar_subquery_error_on_multiple_rows";

  private final @Nullable Relation root;
  private final @Nullable String error;
  private final OptionalInt errorAt;
  private final boolean syntaxError;
  private final boolean joins;

  private Plan(String json) {
    JsonNode parsed = parse(json);
    boolean planned = !parsed.path("error").asBoolean() && parsed.path("plans").size() == 1;
    this.syntaxError = parsed.path("error_type").asText().equalsIgnoreCase("parser");
    this.root = planned ? RelationReader.of(parsed.path("plans").path(0)) : null;
    this.error =
        planned ? null : parsed.path("error_message").asText("it is more than one statement");
    this.errorAt =
        parsed.has("position")
            ? OptionalInt.of(parsed.path("position").asInt())
            : OptionalInt.empty();
    this.joins = !planned || json.contains("_JOIN\"") || json.contains("_CROSS_PRODUCT\"");
  }

  private static JsonNode parse(String json) {
    try {
      return JSON.readTree(json.contains("NAN") ? NAN.matcher(json).replaceAll("$1NaN") : json);
    } catch (JsonProcessingException e) {
      return JSON.createObjectNode().put("error_message", "its plan is too deep to read");
    }
  }

  public static Plan of(Workspace workspace, String query) {
    return each(workspace.duck(), List.of(query)).get(0);
  }

  /** Plans many queries in one go. */
  public static List<Plan> each(Duck duck, List<String> queries) {
    List<Plan> plans = new ArrayList<>();
    try {
      duck.execute(SETTINGS);
      while (plans.size() < queries.size()) {
        serialized(duck, batch(queries.subList(plans.size(), queries.size())))
            .forEach(json -> plans.add(new Plan(json)));
      }
    } catch (SQLException e) {
      throw DuckErrors.translate(e);
    } finally {
      duck.tidy(USUAL_SETTINGS);
    }
    return plans;
  }

  private static List<String> batch(List<String> queries) {
    int count = 0;
    for (long size = 0;
        count < Math.min(BATCH, queries.size()) && size < BATCH_CHARACTERS;
        count++) {
      size += queries.get(count).length();
    }
    return queries.subList(0, count);
  }

  private static List<String> serialized(Duck duck, List<String> queries) throws SQLException {
    String texts = String.join(", ", Collections.nCopies(queries.size(), "?::VARCHAR"));
    try (PreparedStatement statement =
        duck.prepare(
            "SELECT CAST(json_serialize_plan(unnest(["
                + texts
                + "]), optimize := true, skip_null := true, skip_empty := true, skip_default := true) AS VARCHAR)")) {
      for (int i = 0; i < queries.size(); i++) {
        statement.setString(i + 1, queries.get(i));
      }
      List<String> plans = new ArrayList<>();
      try (ResultSet rows = statement.executeQuery()) {
        while (rows.next()) {
          plans.add(rows.getString(1));
        }
      }
      return plans;
    }
  }

  /** What a WHERE clause asks of a table that it may call {@code alias}, if it stands alone. */
  public static Optional<ScanFilter> ofCondition(
      Workspace workspace, LakeTable table, String alias, String condition) {
    String standIn = standIn(workspace.duck(), table.schema());
    Tables only = path -> Optional.of(table).filter(any -> Sql.name(path.get(2)).equals(standIn));
    return of(
            workspace,
            "SELECT 1 FROM " + standIn + " AS " + Sql.name(alias) + " WHERE " + condition)
        .scans(only)
        .filter(scans -> scans.size() == 1)
        .map(scans -> new ScanFilters(workspace, only, false).direct(scans.get(0)));
  }

  /** An empty temporary table with a schema's columns. */
  public static String standIn(Duck duck, Schema schema) {
    String table = duck.newTable("standin");
    createStandIn(duck, table, schema);
    return table;
  }

  public static void createStandIn(Duck duck, String name, Schema schema) {
    duck.execute(
        "CREATE TEMP TABLE " + name + " (" + DuckTypes.definitions(schema.columns()) + ")");
  }

  /** Why there is no plan. */
  public Optional<String> error() {
    return Optional.ofNullable(error);
  }

  /** For a syntax error, its offset in the query, in characters. */
  public OptionalInt syntaxErrorAt() {
    return syntaxError ? errorAt : OptionalInt.empty();
  }

  /** The same for any error that has a place. */
  public OptionalInt errorAt() {
    return errorAt;
  }

  public boolean mayJoin() {
    return joins;
  }

  /** Each scan of one of the tables, unless there is no plan or it is too large to follow. */
  public Optional<List<TableScan>> scans(Tables tables) {
    return root == null ? Optional.empty() : TableScan.all(root, tables);
  }
}
