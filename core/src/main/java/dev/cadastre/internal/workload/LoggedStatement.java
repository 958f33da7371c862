package dev.cadastre.internal.workload;

import dev.cadastre.internal.text.Sql;
import dev.cadastre.internal.text.Tokens;
import dev.cadastre.internal.workload.dialect.Dialects;
import dev.cadastre.internal.workload.dialect.FromClauses;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.IntPredicate;

/**
 * One statement of a log in DuckDB's words, on stand-ins, with its views written out.
 *
 * @param reads whether it reads the table that is to be laid out
 * @param joins whether it reads any other table, or that one twice
 * @param missing the tables that it names and the catalog lacks
 */
record LoggedStatement(String sql, boolean reads, boolean joins, Set<String> missing) {
  private static final int DEEPEST_VIEWS = 32;

  /** Views of views can double their text at each level. */
  private static final int MOST_VIEWS = 256;

  /** {@code day} is for the clock of its views. */
  static LoggedStatement of(String respelled, String namespace, long day, StandIns standIns) {
    Binder binder = new Binder(standIns, day);
    String sql = binder.bind(respelled, namespace, 0);
    return new LoggedStatement(sql, binder.ours > 0, binder.tables > 1, binder.missing);
  }

  /** The query inside the statement; nothing for MERGE, UPDATE and DELETE. */
  Optional<String> query() {
    Tokens tokens = new Tokens(sql);
    if (tokens.is(0, "MERGE", "UPDATE", "DELETE")) {
      return Optional.empty();
    } else if (!tokens.is(0, "INSERT", "CREATE", "EXPLAIN", "UNLOAD", "COPY", "CACHE")) {
      return Optional.of(sql);
    }
    IntPredicate starts =
        index ->
            tokens.is(index, "SELECT")
                || (tokens.is(index, "WITH") && tokens.get(index + 1).isName());
    int start =
        tokens.next(
            0, index -> starts.test(index) || (tokens.is(index, "(") && starts.test(index + 1)));
    boolean enclosed = tokens.is(start, "(") && tokens.is(0, "UNLOAD", "COPY");
    return Optional.of(
        tokens.text(new Tokens.Span(start, enclosed ? tokens.closing(start) + 1 : tokens.size())));
  }

  private static final class Binder {
    private final StandIns standIns;
    private final long day;
    private final Set<String> missing = new TreeSet<>();
    private int ours;
    private int tables;
    private int views;

    Binder(StandIns standIns, long day) {
      this.standIns = standIns;
      this.day = day;
    }

    String bind(String sql, String namespace, int depth) {
      Tokens tokens = new Tokens(sql);
      List<FromClauses.Table> named = FromClauses.of(tokens);
      unqualify(tokens, named);
      for (FromClauses.Table table : named) {
        Tokens.Reference reference = table.reference();
        boolean aliased = tokens.aliasEnd(reference.span().to()) > reference.span().to();
        String alias = aliased ? "" : " AS " + Sql.name(reference.name());
        StandIns.Named found = standIns.find(reference.parts(), namespace).orElse(null);
        if (found instanceof StandIns.Table known) {
          tokens.replace(reference.span(), known.standIn() + alias);
          ours += known.standIn().equals(standIns.target()) ? 1 : 0;
          tables++;
        } else if (found instanceof StandIns.Query view
            && depth < DEEPEST_VIEWS
            && ++views <= MOST_VIEWS) {
          tokens.replace(reference.span(), written(view, depth) + alias);
        } else {
          missing.add(reference.name());
        }
      }
      return tokens.text();
    }

    private String written(StandIns.Query view, int depth) {
      Tokens tokens = new Tokens(view.sql());
      Dialects.respell(tokens, day);
      return "(SELECT * FROM (%s\n) AS \"view\"(%s))"
          .formatted(bind(tokens.text(), view.namespace(), depth + 1), Sql.names(view.columns()));
    }

    /** A stand-in has no schema, so {@code schema.table.column} becomes {@code table.column}. */
    private static void unqualify(Tokens tokens, List<FromClauses.Table> named) {
      Set<String> tables = new HashSet<>();
      Set<String> aliases = new HashSet<>();
      Set<Integer> starts = new HashSet<>();
      for (FromClauses.Table table : named) {
        tables.add(table.reference().name().toLowerCase(Locale.ROOT));
        aliases.add(tokens.alias(table.reference()).toLowerCase(Locale.ROOT));
        starts.add(table.reference().span().from());
      }
      for (int index = 0; index < tokens.size(); index = tokens.nameEnd(index)) {
        boolean prefixed =
            tokens.get(index).isName()
                && !starts.contains(index)
                && !aliases.contains(tokens.get(index).text().toLowerCase(Locale.ROOT));
        for (int table = index + 2;
            prefixed && table <= index + 4 && tokens.is(table - 1, ".");
            table += 2) {
          if (tables.contains(tokens.get(table).text().toLowerCase(Locale.ROOT))
              && tokens.is(table + 1, ".")) {
            tokens.replace(new Tokens.Span(index, table), "");
            break;
          }
        }
      }
    }
  }
}
