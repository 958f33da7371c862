package dev.cadastre.internal.workload.dialect;

import static java.util.stream.Collectors.toSet;

import dev.cadastre.internal.text.Tokens;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the names that a statement reads rows from, other than its own CTEs. */
public final class FromClauses {
  private static final String[] ENDS = {
    "WHERE",
    "GROUP",
    "ORDER",
    "HAVING",
    "LIMIT",
    "QUALIFY",
    "WINDOW",
    "UNION",
    "EXCEPT",
    "INTERSECT",
    "SET",
    "WHEN",
    "VIEW",
    "SORT",
    "DISTRIBUTE",
    "CLUSTER",
    "VALUES"
  };

  private final Tokens tokens;
  private final List<Table> tables = new ArrayList<>();

  /** A table, and where the SELECT, MERGE, UPDATE or DELETE that names it begins. */
  public record Table(Tokens.Reference reference, int block) {}

  private FromClauses(Tokens tokens) {
    this.tokens = tokens;
  }

  public static List<Table> of(Tokens tokens) {
    FromClauses found = new FromClauses(tokens);
    for (int index = 0; index < tokens.size(); index++) {
      index = found.level(index, Set.of(), -1);
    }
    return found.tables;
  }

  /**
   * Reads up to the bracket that closes this level, and returns its index.
   *
   * @param outer the block whose FROM clause the brackets stand in, or -1
   */
  private int level(int from, Set<String> visible, int outer) {
    Set<String> ctes = visible;
    int block = outer;
    boolean inFrom = outer >= 0;
    boolean expected = inFrom;
    int index = from;
    for (; index < tokens.size() && tokens.get(index).nesting() >= 0; index++) {
      boolean keyword = !tokens.is(index - 1, ".");
      if (tokens.get(index).nesting() > 0) {
        String cte = cteOf(index);
        Set<String> later = cte == null ? ctes : with(ctes, cte);
        index =
            level(
                index + 1, tokens.is(from + 1, "RECURSIVE") ? later : ctes, expected ? block : -1);
        ctes = later;
        expected = false;
      } else if (keyword
          && tokens.is(index, "SELECT", "MERGE", "UPDATE", "DELETE", "WITH")
          && !tokens.is(index - 1, "THEN")
          && !tokens.is(index + 1, "ORDINALITY")) {
        block = index;
        expected = tokens.is(index, "UPDATE");
        inFrom = expected;
      } else if (keyword && opens(index, from, block)) {
        block = block < 0 ? index : block;
        inFrom = true;
        expected = true;
      } else if (keyword && tokens.is(index, ENDS) && !expected) {
        inFrom &= tokens.is(index, "WHEN") && !tokens.is(index + 1, "MATCHED", "NOT");
      } else if (expected && tokens.get(index).isName() && !tokens.is(index, "LATERAL", "VALUES")) {
        index = add(index, ctes, block);
        expected = false;
      } else {
        expected = inFrom && tokens.is(index, ",");
      }
    }
    return index;
  }

  private boolean opens(int index, int from, int block) {
    if (tokens.is(index, "FROM")) {
      return (block >= 0 || index == from)
          && !(tokens.is(index - 1, "DISTINCT") && tokens.is(index - 2, "IS", "NOT"));
    }
    return tokens.is(index, "JOIN")
        || (tokens.is(index, "INTO") && tokens.is(index - 1, "MERGE"))
        || (tokens.is(index, "USING") && tokens.is(block, "MERGE", "DELETE"));
  }

  private int add(int index, Set<String> ctes, int block) {
    Tokens.Span span = new Tokens.Span(index, tokens.nameEnd(index));
    List<String> parts = tokens.name(span);
    boolean cte = parts.size() == 1 && ctes.contains(parts.get(0).toLowerCase(Locale.ROOT));
    if (!cte && !tokens.is(span.to(), "(")) {
      tables.add(new Table(new Tokens.Reference(parts, span, true), block));
    }
    return span.to() - 1;
  }

  /** The name of the CTE whose query opens at this bracket. */
  private @Nullable String cteOf(int bracket) {
    int name = bracket - 1;
    while (tokens.is(name, "MATERIALIZED", "NOT")) {
      name--;
    }
    if (!tokens.is(name--, "AS")) {
      return null;
    }
    if (tokens.is(name, ")")) {
      while (name > 0 && !tokens.is(name + 1, "(")) {
        name--;
      }
    }
    boolean listed = tokens.is(name - 1, "WITH", "RECURSIVE", ",") && tokens.get(name).isName();
    return listed ? tokens.get(name).text().toLowerCase(Locale.ROOT) : null;
  }

  private static Set<String> with(Set<String> names, String name) {
    return Stream.concat(names.stream(), Stream.of(name)).collect(toSet());
  }
}
