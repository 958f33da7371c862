package dev.cadastre.internal.workload.log;

import static dev.cadastre.CadastreException.badInput;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.cadastre.CadastreException;
import dev.cadastre.internal.text.SqlLexer;
import dev.cadastre.internal.text.Units;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.regex.Pattern;

/** One record of an exported query history, under its folded names. */
record ExportRow(Map<String, String> fields, Path file, long line) {
  static final List<String> TEXT_NAMES =
      List.of(
          "querytext",
          "statementtext",
          "sqltext",
          "querystring",
          "query",
          "sql",
          "statement",
          "text",
          "description");
  private static final List<String> COUNT_NAMES =
      List.of(
          "count",
          "executions",
          "executioncount",
          "calls",
          "runs",
          "querycount",
          "weight",
          "frequency",
          "n");
  private static final List<String> TIME_NAMES =
      List.of(
          "starttime",
          "submissiondatetime",
          "submissiontime",
          "querystarttimems",
          "created",
          "createtime",
          "createdat",
          "started",
          "timestamp",
          "time",
          "executedat",
          "date");

  private static final List<String> STATUS_NAMES =
      List.of("executionstatus", "querystate", "querystatus", "status", "state");
  private static final List<String> ERROR_NAMES =
      List.of(
          "errorcode", "errormessage", "errorresult", "errortype", "failureinfo", "athenaerror");
  private static final List<String> BYTES_NAMES =
      List.of(
          "readbytes",
          "bytesread",
          "bytesscanned",
          "datascannedinbytes",
          "physicalinputbytes",
          "physicalinputdatasize",
          "totalbytesprocessed",
          "inputbytes",
          "scannedbytes",
          "datascanned");
  private static final List<String> NAMESPACE_NAMES = List.of("schemaname", "schema", "database");
  private static final String ARGUMENTS = "executionparameters";

  private static final Pattern FAILED =
      Pattern.compile("(?i)fail.*|cancel.*|abort.*|error.*|incident|killed|timed?.?out");

  private static final Pattern SUCCEEDED = Pattern.compile("(?i)succe.*|finished");

  /** How Snowflake, pandas and SQL clients write a null. */
  private static final Pattern NOTHING =
      Pattern.compile("(?i)|[<(\\[]?null[>)\\]]?|\\\\N|none|nan");

  /** Whether a nested value matters as a whole, and not only for the values inside it. */
  static boolean isKeptWhole(String name) {
    return ERROR_NAMES.contains(name) || name.equals(ARGUMENTS);
  }

  /** Its statements, which share what it says was read. */
  List<LogFile.Entry> entries() {
    String count = first(COUNT_NAMES).orElse("1");
    double runs =
        number(count)
            .orElseThrow(
                () ->
                    badInput(
                        "%s, line %s: the count '%s' is not a number of runs, such as 0 or 12."
                            .formatted(file, line, count)));
    boolean failed =
        first(STATUS_NAMES).filter(FAILED.asMatchPredicate()).isPresent()
            || (first(STATUS_NAMES).filter(SUCCEEDED.asMatchPredicate()).isEmpty()
                && first(ERROR_NAMES)
                    .filter(error -> !error.matches("(?i)0|-|n/?a|false"))
                    .isPresent());
    List<SqlLexer.Statement> statements = SqlLexer.split(text(TEXT_NAMES));
    double bytes = bytes() / Math.max(1, statements.size());
    return statements.stream()
        .map(
            statement ->
                new LogFile.Entry(
                    statement.text(),
                    line,
                    runs,
                    text(TIME_NAMES),
                    failed,
                    bytes,
                    text(NAMESPACE_NAMES),
                    text(List.of("preparedquery")),
                    arguments(),
                    ""))
        .toList();
  }

  private double bytes() {
    String size =
        first(BYTES_NAMES)
            .filter(text -> !text.matches("(?i)-|n/?a|0+(\\.0+)? ?[a-z]*"))
            .orElse("0");
    try {
      return number(size).orElseGet(() -> Units.parseBytes(size.replace(',', '.')));
    } catch (CadastreException e) {
      throw badInput(
          "%s, line %s: the bytes read, '%s', are neither a number nor a size such as 1.5 GB."
              .formatted(file, line, size));
    }
  }

  private static OptionalDouble number(String text) {
    String digits = text.replaceAll("[,.'\\h](?=\\d{3}([^\\dEe]|$))", "").replace(',', '.');
    return digits.matches("\\d{1,18}(\\.\\d+)?([Ee]\\+?[01]?\\d)?")
        ? OptionalDouble.of(Double.parseDouble(digits))
        : OptionalDouble.empty();
  }

  private List<String> arguments() {
    try {
      String list = fields.getOrDefault(ARGUMENTS, "");
      return list.isBlank()
          ? List.of()
          : List.of(new ObjectMapper().readValue(list, String[].class));
    } catch (JsonProcessingException e) {
      // The markers then take values that the table has.
      return List.of();
    }
  }

  private String text(List<String> names) {
    return first(names).orElse("");
  }

  private Optional<String> first(List<String> names) {
    return names.stream()
        .map(name -> fields.getOrDefault(name, "").strip())
        .filter(value -> !NOTHING.matcher(value).matches())
        .findFirst();
  }
}
