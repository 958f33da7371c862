package dev.cadastre.internal.workload.dialect;

import dev.cadastre.internal.plan.Plan;
import dev.cadastre.internal.text.Sql;
import dev.cadastre.internal.text.Token;
import dev.cadastre.internal.text.Tokens;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Mends a logged query at the place of its error, so that the rest of it can be planned. */
public final class Repairs {
  private static final Pattern NO_FUNCTION =
      Pattern.compile("(?s)(?:Scalar|Aggregate) Function with name \"?(\\w+)\"? does not exist.*");
  private static final Pattern NO_MATCH =
      Pattern.compile("(?s)(?:No function matches|Could not choose|Macro ).*?['\" ](\\w+)\"?\\(.*");
  private static final Pattern NO_COLUMN =
      Pattern.compile("(?s)Referenced column \"(.*?)\" (?:was )?not found.*");

  private Repairs() {}

  /** An expression that reads the arguments, and has the type of the first but no known value. */
  static String unknown(List<String> arguments) {
    List<String> read =
        arguments.stream()
            .filter(each -> !each.matches("(?is).*(->|=>).*|\\*|DISTINCT\\b.*"))
            .toList();
    String first = read.isEmpty() ? "NULL::TIMESTAMP" : read.get(0);
    return "list_extract([%s], length(%s(hash(%s))))"
        .formatted(first, Plan.UNKNOWN_FUNCTION, read.isEmpty() ? "0" : String.join(", ", read));
  }

  public static Optional<String> of(String query, Plan plan) {
    String error = plan.error().orElse("");
    if (error.isEmpty() || plan.syntaxErrorAt().isPresent()) {
      return Optional.empty();
    }
    Tokens tokens = new Tokens(query);
    Matcher function = NO_FUNCTION.matcher(error);
    Matcher column = NO_COLUMN.matcher(error);
    if (function.matches() || function.usePattern(NO_MATCH).matches()) {
      hideCalls(tokens, function.group(1));
    } else if (column.matches()) {
      quoteStrings(tokens, column.group(1));
    } else if (error.contains("must appear in the GROUP BY")
        || error.contains("must be part of an aggregate")) {
      plan.errorAt().ifPresent(offset -> aggregate(tokens, offset));
    }
    return Optional.of(tokens.text())
        .filter(repaired -> !repaired.equals(new Tokens(query).text()));
  }

  private static void hideCalls(Tokens tokens, String name) {
    for (int index = tokens.size() - 1; index >= 0; index--) {
      if (tokens.is(index, name)
          && tokens.is(index + 1, "(")
          && !tokens.is(index, "list_extract", "hash", "length")) {
        int end = tokens.closing(index + 1);
        List<String> arguments =
            tokens.items(new Tokens.Span(index + 2, end)).stream().map(tokens::text).toList();
        boolean aggregate = tokens.is(end + 1, "OVER", "FILTER");
        tokens.replace(
            new Tokens.Span(index, end + 1),
            aggregate ? "any_value(" + unknown(arguments) + ")" : unknown(arguments));
      }
    }
  }

  /** Spark and Hive write strings in double quotes too. A list of them is mended at once. */
  private static void quoteStrings(Tokens tokens, String name) {
    for (int index = 0; index < tokens.size(); index++) {
      boolean value =
          tokens.is(
                  index - 1, "=", "==", "<=>", "<>", "!=", "<", "<=", ">", ">=", "LIKE", "BETWEEN",
                  "AND", "THEN", "ELSE")
              || (tokens.is(index - 1, "(") && tokens.is(index - 2, "IN"));
      boolean subject =
          tokens.is(index - 1, "AND")
              && tokens.is(index + 1, "=", "<", "<=", ">", ">=", "<>", "IN", "IS");
      if (value && !subject && isQuoted(tokens, index) && tokens.get(index).text().equals(name)) {
        boolean list = tokens.is(index - 1, "(");
        do {
          tokens.replace(new Tokens.Span(index, index + 1), Sql.string(tokens.get(index).text()));
          index += 2;
        } while (list && tokens.is(index - 1, ",") && isQuoted(tokens, index));
        index--;
      }
    }
  }

  private static boolean isQuoted(Tokens tokens, int index) {
    return tokens.get(index).kind() == Token.Kind.QUOTED_NAME && !tokens.is(index + 1, ".");
  }

  /** A column stands outside any aggregate once the unknown one around it is hidden. */
  private static void aggregate(Tokens tokens, int offset) {
    for (int index = 0; index < tokens.size(); index++) {
      if (tokens.get(index).start() == offset && tokens.get(index).isName()) {
        Tokens.Span name = new Tokens.Span(index, tokens.nameEnd(index));
        tokens.replace(name, "any_value(" + tokens.text(name) + ")");
      }
    }
  }
}
