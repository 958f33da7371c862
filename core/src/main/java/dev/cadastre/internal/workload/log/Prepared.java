package dev.cadastre.internal.workload.log;

import dev.cadastre.CadastreException;
import dev.cadastre.internal.text.Token;
import dev.cadastre.internal.text.Tokens;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Follows a log's PREPARE and EXECUTE statements to the queries that they run. */
public final class Prepared {
  private final Map<String, String> byName = new HashMap<>();

  /** The entry with the statement that it ran, and its arguments in their places. */
  public LogFile.Entry resolve(LogFile.Entry entry) {
    String start =
        entry.text().substring(0, Math.min(entry.text().length(), 8)).toUpperCase(Locale.ROOT);
    if (!start.matches("(?s)(PREPARE|EXECUTE)\\W.*") && entry.arguments().isEmpty()) {
      return entry;
    }
    try {
      return entry.withText(resolve(new Tokens(entry.text()), entry));
    } catch (CadastreException e) {
      // It is counted, with its reason, when it is read.
      return entry;
    }
  }

  private String resolve(Tokens tokens, LogFile.Entry entry) {
    String name = tokens.get(1).text().toLowerCase(Locale.ROOT);
    if (tokens.is(0, "PREPARE")) {
      int body = tokens.next(2, index -> tokens.is(index, "FROM", "AS")) + 1;
      byName.put(name, tokens.text(new Tokens.Span(body, tokens.size())));
      return entry.text();
    } else if (!tokens.is(0, "EXECUTE")) {
      return filled(entry.text(), entry.arguments(), Map.of());
    }
    boolean immediate = tokens.is(1, "IMMEDIATE") && tokens.get(2).kind() == Token.Kind.STRING;
    String body = immediate ? tokens.get(2).text() : byName.getOrDefault(name, entry.prepared());
    int from = tokens.next(2, index -> tokens.is(index, "USING", "("));
    from += tokens.is(from, "USING") ? 1 : 0;
    boolean bracketed = tokens.is(from, "(") && tokens.closing(from) == tokens.size() - 1;
    int trim = bracketed ? 1 : 0;
    List<String> arguments = new ArrayList<>();
    Map<String, String> named = new HashMap<>();
    for (Tokens.Span item : tokens.items(new Tokens.Span(from + trim, tokens.size() - trim))) {
      boolean hasName = tokens.is(item.to() - 2, "AS");
      String value = tokens.text(new Tokens.Span(item.from(), item.to() - (hasName ? 2 : 0)));
      arguments.add(value);
      if (hasName) {
        named.put(tokens.get(item.to() - 1).text().toLowerCase(Locale.ROOT), value);
      }
    }
    return body.isBlank() ? entry.text() : filled(body.strip(), arguments, named);
  }

  private static String filled(
      String statement, List<String> arguments, Map<String, String> named) {
    Tokens tokens = new Tokens(statement);
    int next = 0;
    for (int index = 0; index < tokens.size(); index++) {
      Token token = tokens.get(index);
      String value = named.get(tokens.get(index + 1).text().toLowerCase(Locale.ROOT));
      if (token.kind() == Token.Kind.PARAMETER && token.text().matches("\\?|[?$]\\d{1,6}")) {
        int place =
            token.text().equals("?") ? next++ : Integer.parseInt(token.text().substring(1)) - 1;
        if (place >= 0 && place < arguments.size()) {
          tokens.replace(new Tokens.Span(index, index + 1), " " + arguments.get(place) + " ");
        }
      } else if (token.is(":") && value != null) {
        tokens.replace(new Tokens.Span(index, index + 2), " " + value + " ");
      }
    }
    return tokens.text();
  }
}
