package dev.cadastre.internal.workload.log;

import static dev.cadastre.CadastreException.badInput;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.cadastre.internal.text.CsvRecords;
import dev.cadastre.internal.text.CsvSample;
import dev.cadastre.internal.text.SqlLexer;
import dev.cadastre.internal.text.TextFiles;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads the statements of a query log: a SQL script, or a CSV or JSON export with a column of query
 * text.
 */
public final class LogFile {
  /** The most text in a log, once unzipped. */
  static final long MAX_BYTES = 256L << 20;

  private static final Pattern STATEMENT =
      Pattern.compile(
          "(?is)\\s*+[(\\s]*+(select|with|merge|update|delete|insert|from|create|execute|prepare)\\b.*");

  /**
   * One statement and what the log says of it; a text that it does not give is empty.
   *
   * @param count how often it ran
   * @param bytes what each run read, or 0
   * @param namespace where it looked for bare names
   * @param prepared the statement that an EXECUTE names
   * @param arguments the values of its markers, as SQL
   * @param file which of a folder's files it stands in
   */
  public record Entry(
      String text,
      long line,
      double count,
      String time,
      boolean failed,
      double bytes,
      String namespace,
      String prepared,
      List<String> arguments,
      String file) {
    public static Entry of(String text, long line) {
      return new Entry(text, line, 1, "", false, 0, "", "", List.of(), "");
    }

    public Entry withText(String other) {
      return new Entry(
          other, line, count, time, failed, bytes, namespace, prepared, arguments, file);
    }

    public Entry withCount(double other) {
      return new Entry(
          text, line, other, time, failed, bytes, namespace, prepared, arguments, file);
    }

    Entry in(String other) {
      return new Entry(
          text, line, count, time, failed, bytes, namespace, prepared, arguments, other);
    }
  }

  private final Path file;
  private final List<Entry> entries = new ArrayList<>();

  private LogFile(Path file) {
    this.file = file;
  }

  public static List<Entry> read(Path file) {
    String text = TextFiles.read(file, MAX_BYTES);
    LogFile log = new LogFile(file);
    try {
      if (text.matches("(?s)\\s*+[\\[{]\\s*+[\"{\\]].*")) {
        log.readJson(text);
      } else if (!log.readCsv(text)) {
        log.readScript(text);
      }
    } catch (JsonProcessingException e) {
      throw badInput(
          "%s, line %s, is not valid JSON: %s"
              .formatted(
                  file,
                  e.getLocation() == null ? 1 : e.getLocation().getLineNr(),
                  e.getOriginalMessage()));
    } catch (IOException e) {
      throw TextFiles.unreadable(file, e);
    }
    return log.entries;
  }

  private void readScript(String text) {
    for (SqlLexer.Statement statement : SqlLexer.split(text)) {
      long line = statement.line();
      for (String part : unterminated(statement.text())) {
        entries.add(Entry.of(part, line));
        line += part.chars().filter(character -> character == '\n').count();
      }
    }
  }

  /**
   * Parts statements that lack semicolons, where one starts a line, and drops a title above the
   * first.
   */
  private static List<String> unterminated(String text) {
    Matcher starts = Pattern.compile("(?im)^(?=(select|with)\\b)").matcher(text);
    List<String> parts = new ArrayList<>();
    int from = 0;
    int counted = 0;
    int depth = 0;
    while (starts.find()) {
      for (; counted < starts.start(); counted++) {
        depth += text.charAt(counted) == '(' ? 1 : text.charAt(counted) == ')' ? -1 : 0;
      }
      String before =
          depth == 0 ? text.substring(from, starts.start()).replaceAll("--.*", "").strip() : "";
      boolean continues =
          before.isEmpty()
              || before.matches(
                  "(?is).*\\b(union|all|except|intersect|distinct|as|name|explain|analyze|from)|(insert|create)\\b(?!.*\\bselect\\b).*")
              || (before.matches("(?is)with\\b.*\\)")
                  && !before.matches("(?is).*\\)\\s*select\\b.*"));
      if (!continues) {
        parts.add(text.substring(from, starts.start()));
        from = starts.start();
      }
    }
    parts.add(text.substring(from));
    return parts;
  }

  private boolean readCsv(String text) throws IOException {
    List<String> lines = text.lines().limit(CsvSample.LONGEST_PREAMBLE).toList();
    // Line by line, since a query below the header may list more such names than it does.
    for (int i = 0; i < lines.size() && !STATEMENT.matcher(lines.get(i)).matches(); i++) {
      String line = lines.get(i);
      Predicate<String> isText = name -> ExportRow.TEXT_NAMES.contains(fold(name));
      CsvSample best =
          CsvSample.ranked("", () -> reader(line), CsvSample.SEPARATORS, 1, isText).get(0);
      if (best.knownNames() > 0 && !line.strip().matches("(--|/\\*).*")) {
        List<String> header = best.rows().get(0).texts().stream().map(LogFile::fold).toList();
        // Under a lone header, commas belong to the queries.
        readRows(text, header.size() == 1 ? '\0' : best.separator(), i + 2, header);
        return true;
      }
    }
    if (file.toString().matches("(?i).*\\.[ct]sv(\\.gz)?") && !STATEMENT.matcher(text).matches()) {
      throw badInput(
          file + " has no column of query text. Name that column query, query_text or sql.");
    }
    return false;
  }

  private void readRows(String text, char separator, int firstLine, List<String> header)
      throws IOException {
    CsvRecords records = new CsvRecords(file.toString(), reader(text), separator, firstLine);
    for (CsvRecords.Row row = records.next(); row != null; row = records.next()) {
      Map<String, String> fields = new HashMap<>();
      List<String> texts = row.texts();
      if (texts.stream().skip(header.size()).anyMatch(extra -> !extra.isEmpty())) {
        throw badInput(
            "%s, line %s, has more fields than the header. Put quotes around the query."
                .formatted(file, row.line()));
      }
      for (int i = 0; i < Math.min(header.size(), texts.size()); i++) {
        fields.putIfAbsent(header.get(i), texts.get(i));
      }
      add(fields, row.line());
    }
  }

  private static BufferedReader reader(String text) {
    return new BufferedReader(new StringReader(text));
  }

  private void readJson(String text) throws IOException {
    boolean hasValues = false;
    try (JsonParser parser = new ObjectMapper().createParser(text)) {
      while (parser.nextToken() != null) {
        if (parser.currentToken() != JsonToken.START_ARRAY
            && parser.currentToken() != JsonToken.END_ARRAY) {
          long line = parser.currentTokenLocation().getLineNr();
          JsonNode node = parser.readValueAsTree();
          hasValues |= hasValues(node);
          addRecords(node, line);
        }
      }
    }
    // The export of a quiet day is an empty list.
    if (entries.isEmpty() && hasValues) {
      throw badInput(file + " has no key of query text. Name that key query, query_text or sql.");
    }
  }

  /** Exports often wrap their records in an object, as Athena's QueryExecutions. */
  private void addRecords(@Nullable JsonNode node, long line) {
    if (node == null) {
      return;
    }
    Map<String, String> fields = new HashMap<>();
    flatten(node, fields);
    if (node.isTextual() && STATEMENT.matcher(node.asText()).matches()) {
      add(Map.of("query", node.asText()), line);
    } else if (ExportRow.TEXT_NAMES.stream().anyMatch(fields::containsKey)) {
      add(fields, line);
    } else {
      node.forEach(child -> addRecords(child, line));
    }
  }

  private static void flatten(JsonNode node, Map<String, String> fields) {
    node.properties().stream()
        .filter(field -> field.getValue().isValueNode() && !field.getValue().isNull())
        .forEach(field -> fields.putIfAbsent(fold(field.getKey()), field.getValue().asText()));
    for (Map.Entry<String, JsonNode> field : node.properties()) {
      String key = fold(field.getKey());
      if (field.getValue().isContainerNode()
          && !field.getValue().isEmpty()
          && ExportRow.isKeptWhole(key)) {
        fields.putIfAbsent(key, field.getValue().toString());
      }
      flatten(field.getValue(), fields);
    }
  }

  private void add(Map<String, String> fields, long line) {
    entries.addAll(new ExportRow(fields, file, line).entries());
  }

  private static String fold(String name) {
    return name.toLowerCase(Locale.ROOT).replaceAll("[\\s\\h\"_-]", "");
  }

  private static boolean hasValues(JsonNode node) {
    return node.isValueNode() || node.valueStream().anyMatch(LogFile::hasValues);
  }
}
