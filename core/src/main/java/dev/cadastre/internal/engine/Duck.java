package dev.cadastre.internal.engine;

import dev.cadastre.CadastreException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.duckdb.DuckDBConnection;
import org.jspecify.annotations.Nullable;

/** One embedded DuckDB database, with its memory limit, scratch folder and time zone set. */
public final class Duck implements AutoCloseable {
  /** Turns the current row of a result into a value. */
  public interface RowReader<T> {
    T read(ResultSet row) throws SQLException;
  }

  /** Takes each row of a result in turn. */
  public interface RowVisitor {
    void visit(ResultSet row) throws SQLException;
  }

  private final DuckDBConnection connection;
  private final Path scratch;
  private final AtomicInteger names = new AtomicInteger();
  private final Set<String> functions = new HashSet<>();
  private volatile @Nullable PreparedStatement running;

  /**
   * Opens a database that may use {@code memoryBytes} and spills into the folder {@code scratch}.
   */
  public Duck(long memoryBytes, Path scratch) {
    this.scratch = scratch;
    Properties settings = new Properties();
    settings.setProperty("autoinstall_known_extensions", "false");
    settings.setProperty("autoload_known_extensions", "false");
    settings.setProperty("memory_limit", memoryBytes + "B");
    settings.setProperty("temp_directory", scratch.resolve("spill").toString());
    settings.setProperty("jdbc_stream_results", "true");
    try {
      connection =
          (DuckDBConnection) new org.duckdb.DuckDBDriver().connect("jdbc:duckdb:", settings);
    } catch (SQLException e) {
      throw DuckErrors.translate(e);
    }
    execute("SET TimeZone = 'UTC'");
    execute("SET Calendar = 'gregorian'");
  }

  public void execute(String sql) {
    try (PreparedStatement statement = prepare(sql)) {
      statement.execute();
    } catch (SQLException e) {
      throw DuckErrors.translate(e);
    }
  }

  public void forEach(String sql, RowVisitor visitor) {
    try (PreparedStatement statement = prepare(sql);
        ResultSet rows = statement.executeQuery()) {
      while (rows.next()) {
        visitor.visit(rows);
      }
    } catch (SQLException e) {
      throw DuckErrors.translate(e);
    }
  }

  public <T> List<T> list(String sql, RowReader<T> reader) {
    List<T> values = new ArrayList<>();
    forEach(sql, row -> values.add(reader.read(row)));
    return values;
  }

  /** The first row of a query that is sure to return one. */
  public <T> T one(String sql, RowReader<T> reader) {
    return list(sql, reader).get(0);
  }

  public long count(String sql) {
    return one(sql, row -> row.getLong(1));
  }

  /** Prepares a statement that {@link #cancel} can stop. The caller closes it. */
  public PreparedStatement prepare(String sql) throws SQLException {
    PreparedStatement statement = connection.prepareStatement(sql);
    running = statement;
    return statement;
  }

  /** Stops the statement now running, if any. Safe from any thread. */
  public void cancel() {
    PreparedStatement statement = running;
    try {
      if (statement != null && !statement.isClosed()) {
        statement.cancel();
      }
    } catch (SQLException e) {
      // It ended meanwhile, which is all that was asked.
    }
  }

  /** How much of the running statement is done, from 0 to 1. Safe from any thread. */
  public double progress() {
    try {
      return running instanceof org.duckdb.DuckDBPreparedStatement statement
          ? Math.max(0, statement.getQueryProgress().getPercentage() / 100)
          : 0;
    } catch (SQLException e) {
      return 0;
    }
  }

  /** A name for a temporary table or view that no user's table has. */
  public String newName(String purpose) {
    return "cadastre$" + purpose + "_" + names.incrementAndGet();
  }

  /** A new empty folder in the scratch space. */
  public Path newFolder(String purpose) {
    try {
      return Files.createDirectories(scratch.resolve(purpose + "-" + names.incrementAndGet()));
    } catch (IOException e) {
      throw CadastreException.failure("Cannot write to the scratch folder", e);
    }
  }

  /** Whether a Java function of this name has yet to be registered; true once for each name. */
  public boolean claimFunction(String name) {
    return functions.add(name);
  }

  /** The connection itself, for appenders and Java functions. */
  public DuckDBConnection connection() {
    return connection;
  }

  @Override
  public void close() {
    try {
      connection.close();
    } catch (SQLException e) {
      throw DuckErrors.translate(e);
    }
  }
}
