package dev.cadastre.internal.query;

import static dev.cadastre.CadastreException.badInput;

import dev.cadastre.Report;
import dev.cadastre.Result;
import dev.cadastre.internal.catalog.Workspace;
import dev.cadastre.internal.engine.DuckErrors;
import dev.cadastre.internal.session.Session;
import java.sql.Blob;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TimeZone;
import org.duckdb.DuckDBStruct;
import org.jspecify.annotations.Nullable;

/** The rows of a query, streamed from DuckDB. */
public final class QueryResult implements Result {
  private final Workspace workspace;
  private final Deque<AutoCloseable> resources = new ArrayDeque<>();
  private final List<String> columns = new ArrayList<>();
  private final List<String> types = new ArrayList<>();
  private final ZoneId zone;
  private @Nullable ResultSet rows;

  private QueryResult(Workspace workspace) {
    this.workspace = workspace;
    this.zone = TimeZone.getTimeZone(workspace.session().get(Session.Setting.TIME_ZONE)).toZoneId();
  }

  public static Result run(Workspace workspace, String query) {
    return run(workspace, query, true);
  }

  private static Result run(Workspace workspace, String query, boolean streaming) {
    QueryResult result = new QueryResult(workspace);
    try {
      result.start(query, streaming);
      return result;
    } catch (SQLException e) {
      result.close();
      workspace.duck().checkCancelled();
      if (streaming && String.valueOf(e.getMessage()).endsWith("Invalid result set")) {
        // Only a run that does not stream tells what the error was.
        return run(workspace, query, false);
      }
      throw DuckErrors.translate(e);
    } catch (RuntimeException e) {
      result.close();
      throw e;
    }
  }

  private void start(String query, boolean streaming) throws SQLException {
    resources.push(() -> workspace.duck().clear());
    resources.push(() -> workspace.duck().endStream());
    Binding binding = Binding.plan(workspace, MetadataCount.of(workspace, query).orElse(query));
    resources.push(binding);
    PreparedStatement statement = workspace.duck().prepare(binding.open());
    resources.push(statement);
    if (streaming ? workspace.duck().stream(statement) : statement.execute()) {
      rows = statement.getResultSet();
      ResultSetMetaData described = rows.getMetaData();
      for (int column = 1; column <= described.getColumnCount(); column++) {
        columns.add(described.getColumnLabel(column));
        types.add(described.getColumnTypeName(column));
      }
    }
    binding.log();
  }

  @Override
  public List<String> columns() {
    return Collections.unmodifiableList(columns);
  }

  @Override
  public List<String> types() {
    return Collections.unmodifiableList(types);
  }

  @Override
  public boolean next() {
    try {
      workspace.duck().checkCancelled();
      return rows != null && rows.next();
    } catch (SQLException e) {
      throw DuckErrors.translate(e);
    }
  }

  @Override
  public @Nullable Object get(int column) {
    if (rows == null) {
      throw badInput("This result is closed. Read it before running another statement.");
    }
    try {
      // The driver's Timestamp passes through the JVM's own zone and calendar.
      boolean local = types.get(column).matches("TIMESTAMP(_[A-Z]+)?");
      return plain(
          local ? rows.getObject(column + 1, LocalDateTime.class) : rows.getObject(column + 1));
    } catch (SQLException e) {
      throw DuckErrors.translate(e);
    }
  }

  private @Nullable Object plain(@Nullable Object value) throws SQLException {
    if (value instanceof java.sql.Array array) {
      List<@Nullable Object> items = new ArrayList<>();
      for (Object item : (Object[]) array.getArray()) {
        items.add(plain(item));
      }
      return items;
    } else if (value instanceof DuckDBStruct struct) {
      return plain(struct.getMap());
    } else if (value instanceof Map<?, ?> map) {
      Map<@Nullable Object, @Nullable Object> entries = new LinkedHashMap<>();
      for (Map.Entry<?, ?> entry : map.entrySet()) {
        entries.put(plain(entry.getKey()), plain(entry.getValue()));
      }
      return entries;
    } else if (value instanceof Blob blob) {
      return blob.length() == 0 ? new byte[0] : blob.getBytes(1, (int) blob.length());
    } else if (value instanceof Timestamp moment) {
      return moment.toLocalDateTime();
    } else if (value instanceof OffsetDateTime moment) {
      return moment.atZoneSameInstant(zone).toOffsetDateTime();
    }
    return value instanceof org.duckdb.JsonNode json ? json.toString() : value;
  }

  @Override
  public Optional<Report> report() {
    return Optional.empty();
  }

  @Override
  public void close() {
    rows = null;
    while (!resources.isEmpty()) {
      try {
        resources.pop().close();
      } catch (Exception e) {
        // The answer has been given, and the scratch folder goes when Cadastre closes.
      }
    }
  }
}
