package dev.cadastre.internal.workload;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.engine.DuckErrors;
import dev.cadastre.internal.engine.DuckTypes;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.table.Session;
import dev.cadastre.internal.table.Workspace;
import dev.cadastre.internal.text.Sql;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.apache.iceberg.Schema;

/**
 * DuckDB's optimised plan of a query over empty stand-ins. Its form is internal, and pinned by
 * tests.
 */
public final class Plan {
  /**
   * These would draw conclusions from the stand-ins' emptiness, or hide filters from their scans.
   */
  private static final String OPTIMIZERS_OFF =
      "statistics_propagation,empty_result_pullup,compressed_materialization,late_materialization,in_clause,common_subexpressions,common_subplan,distinct_aggregate_rewrite";

  /** Running a statement costs almost as much as the planning that it asks for. */
  static final int BATCH = 100;

  private static final Pattern NAN = Pattern.compile("(\"is_null\":false,\"value\":)-?NAN");
  private static final ObjectMapper JSON =
      new ObjectMapper(
          JsonFactory.builder()
              .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
              .streamReadConstraints(StreamReadConstraints.builder().maxNestingDepth(2500).build())
              .build());

  private final String json;
  private final JsonNode root;
  private final boolean utc;

  private Plan(String json, boolean utc) {
    this.json = json;
    this.utc = utc;
    JsonNode parsed;
    try {
      parsed = JSON.readTree(json.contains("NAN") ? NAN.matcher(json).replaceAll("$1NaN") : json);
    } catch (JsonProcessingException e) {
      parsed =
          JSON.createObjectNode()
              .put("error", true)
              .put("error_message", "its plan is too deep to read");
    }
    this.root = parsed;
  }

  public static Plan of(Workspace workspace, String query) {
    return each(workspace, List.of(query), plan -> plan).get(0);
  }

  /** Plans many queries in one go, and keeps only what is taken from each plan. */
  public static <T> List<T> each(
      Workspace workspace, List<String> queries, Function<Plan, T> take) {
    return each(
        workspace.duck(), workspace.session().get(Session.Setting.TIME_ZONE), queries, take);
  }

  static <T> List<T> each(Duck duck, String zone, List<String> queries, Function<Plan, T> take) {
    boolean utc = zone.equalsIgnoreCase("UTC");
    List<T> taken = new ArrayList<>();
    duck.execute("SET disabled_optimizers = '" + OPTIMIZERS_OFF + "'");
    try {
      for (int from = 0; from < queries.size(); from += BATCH) {
        serialized(duck, queries.subList(from, Math.min(queries.size(), from + BATCH)))
            .forEach(json -> taken.add(take.apply(new Plan(json, utc))));
      }
    } catch (SQLException e) {
      throw DuckErrors.translate(e);
    } finally {
      duck.tidy("RESET disabled_optimizers");
    }
    return taken;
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

  /**
   * What a WHERE clause asks of a table that it may call {@code alias}; empty if it does not stand
   * alone.
   */
  public static Optional<ScanFilter> ofCondition(
      Workspace workspace, Schema schema, String alias, String condition) {
    Plan plan =
        of(
            workspace,
            "SELECT 1 FROM "
                + standIn(workspace.duck(), schema)
                + " AS "
                + Sql.name(alias)
                + " WHERE "
                + condition);
    return plan.error().isPresent()
        ? Optional.empty()
        : Optional.of(
            plan.scans(path -> path.get(2).startsWith("cadastre$standin"), schema)
                .orElse(new ScanFilter(Filter.none(), Set.of(), List.of())));
  }

  /** An empty temporary table with a schema's columns. */
  public static String standIn(Duck duck, Schema schema) {
    String table = duck.newTable("standin");
    create(duck, table, schema);
    return table;
  }

  static void create(Duck duck, String standIn, Schema schema) {
    duck.execute(
        "CREATE TEMP TABLE " + standIn + " (" + DuckTypes.definitions(schema.columns()) + ")");
  }

  /** Why there is no plan. */
  public Optional<String> error() {
    if (root.path("error").asBoolean() || root.path("plans").size() != 1) {
      return Optional.of(root.path("error_message").asText("it is more than one statement"));
    }
    return Optional.empty();
  }

  /** For a syntax error, its offset in the query, in characters. */
  public OptionalInt syntaxErrorAt() {
    boolean syntax =
        root.path("error_type").asText().equalsIgnoreCase("parser") && root.has("position");
    return syntax ? OptionalInt.of(root.path("position").asInt()) : OptionalInt.empty();
  }

  /**
   * What the plan asks of the table whose catalog, schema and name the test accepts, if it scans
   * it.
   */
  public Optional<ScanFilter> scans(Predicate<List<String>> isTable, Schema schema) {
    List<ScanFilter> found = new ArrayList<>();
    collect(root.path("plans").path(0), MissingNode.getInstance(), isTable, schema, found);
    return found.stream().reduce(ScanFilter::or);
  }

  /** Whether some part of the query is known to return nothing, and so has no scan. */
  public boolean hasEmptyPart() {
    return mentions("{\"type\":\"LOGICAL_EMPTY_RESULT\"");
  }

  public boolean mentions(String text) {
    return json.contains(text);
  }

  private void collect(
      JsonNode operator,
      JsonNode parent,
      Predicate<List<String>> isTable,
      Schema schema,
      List<ScanFilter> found) {
    JsonNode table = operator.path("function_data");
    if (operator.path("type").asText().equals("LOGICAL_GET")
        && isTable.test(
            List.of(
                table.path("catalog").asText(),
                table.path("schema").asText(),
                table.path("table").asText()))) {
      boolean filtered = parent.path("type").asText().equals("LOGICAL_FILTER");
      found.add(
          new PlanScan(operator, schema, utc)
              .read(filtered ? parent.path("expressions") : MissingNode.getInstance()));
    }
    operator.path("children").forEach(child -> collect(child, operator, isTable, schema, found));
  }
}
