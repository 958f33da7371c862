package dev.cadastre.internal.workload;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import dev.cadastre.internal.text.SqlLexer;
import dev.cadastre.internal.text.Token;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Reading a join's keys takes a query, so in a long log some statements stand for others that
 * differ only in their literals.
 */
final class Representatives {
  private static final int MOST_READ = 1500;
  private static final int FEWEST_OF_A_FORM = 4;

  private Representatives() {}

  /** For each statement, the one to read in its place. */
  static Map<LoggedStatement, LoggedStatement> of(List<LoggedStatement> statements) {
    List<LoggedStatement> joining =
        statements.stream().filter(LoggedStatement::joins).distinct().toList();
    Map<LoggedStatement, LoggedStatement> chosen = new HashMap<>();
    if (joining.size() > MOST_READ) {
      for (List<LoggedStatement> alike :
          joining.stream().collect(groupingBy(each -> form(each.sql()))).values()) {
        long read =
            Math.min(
                alike.size(),
                Math.max(FEWEST_OF_A_FORM, (long) MOST_READ * alike.size() / joining.size()));
        for (int i = 0; i < alike.size(); i++) {
          long group = i * read / alike.size();
          chosen.put(alike.get(i), alike.get((int) ((group * alike.size() + read - 1) / read)));
        }
      }
    }
    return chosen;
  }

  /** A statement without its literals. */
  static String form(String sql) {
    return SqlLexer.tokenize(sql).stream()
        .filter(
            token ->
                token.kind() != Token.Kind.STRING
                    && token.kind() != Token.Kind.NUMBER
                    && !token.is(","))
        .map(Token::text)
        .collect(joining(" "));
  }
}
