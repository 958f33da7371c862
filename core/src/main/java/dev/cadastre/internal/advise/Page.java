package dev.cadastre.internal.advise;

import static dev.cadastre.CadastreException.badInput;
import static dev.cadastre.CadastreException.failure;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.cadastre.AdviseOptions;
import dev.cadastre.Report;
import dev.cadastre.internal.catalog.Workspace;
import dev.cadastre.internal.storage.Locations;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.TableName;
import dev.cadastre.internal.text.Folders;
import dev.cadastre.internal.workload.QueryLog;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.apache.iceberg.Schema;

/** Writes the report: one HTML page that needs no other file and no network. */
public final class Page {
  private static final int MOST_MAPS = 20;

  private Page() {}

  public static Report ofTable(
      Workspace workspace,
      String subject,
      AdviseOptions options,
      Function<Schema, List<Design>> ideas,
      Path file) {
    checkPlace(file, options);
    if (options.pricePerTb().isPresent()) {
      throw badInput(
          "--price-per-tb is for the page of all tables. Leave it out, or leave out the table.");
    }
    LakeTable table =
        options.log().isPresent() || options.statements().isPresent()
            ? null
            : Study.open(workspace, subject);
    boolean asked =
        table == null || (!new QueryLog(table).lines().isEmpty() && !table.files().isEmpty());
    TableView view =
        asked
            ? TableView.of(Study.of(workspace, subject, options, ideas))
            : TableView.of(requireNonNull(table));
    write(Map.of("tables", List.of(view.data())), file);
    return Report.builder()
        .line("Wrote " + file + ".")
        .put("file", file.toString())
        .put("files", view.files())
        .build();
  }

  public static Report ofLake(Workspace workspace, AdviseOptions options, Path file) {
    checkPlace(file, options);
    Map<TableName, Object> views = new HashMap<>();
    Ranking ranking =
        new Ranker(workspace, options)
            .rank(study -> views.put(study.table().name(), TableView.of(study).data()));
    write(
        Map.of(
            "lake",
                Map.of(
                    "headline",
                    ranking.headline(),
                    "scale",
                    ranking.scale(),
                    "cells",
                    ranking.cells(),
                    "rest",
                    ranking.rest(),
                    "bars",
                    ranking.best().stream()
                        .map(table -> List.of(table.bytesRead(), table.bytesSaved()))
                        .toList()),
            "tables",
                ranking.best().stream()
                    .limit(MOST_MAPS)
                    .map(table -> views.get(table.name()))
                    .toList()),
        file);
    Report.Builder report = ranking.values(Optional.empty()).line(ranking.headline());
    ranking.failed().forEach(report::line);
    return report.line("Wrote " + file + ".").put("file", file.toString()).build();
  }

  /** The page comes last, after minutes of work. */
  private static void checkPlace(Path file, AdviseOptions options) {
    if (options
        .log()
        .filter(log -> Locations.real(log.toString()).equals(Locations.real(file.toString())))
        .isPresent()) {
      throw badInput(file + " is the query log. Give -o another name, such as report.html.");
    }
    if (Files.isDirectory(file)) {
      throw badInput(file + " is a folder. Name the page itself, such as report.html.");
    }
  }

  private static void write(Map<String, Object> data, Path file) {
    // No value can then end the script element, or open a comment in it.
    String json = new ObjectMapper().valueToTree(data).toString().replace("<", "\\u003c");
    String page =
        resource("report.html")
            .replace("/*STYLE*/", resource("report.css"))
            .replace("/*SCRIPT*/", resource("report.js"));
    Folders.replace(file, page.replace("/*DATA*/", json));
  }

  private static String resource(String name) {
    try (InputStream in = requireNonNull(Page.class.getResourceAsStream(name))) {
      return new String(in.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw failure("Cannot read " + name, e);
    }
  }
}
