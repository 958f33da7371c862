package dev.cadastre.internal.text;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;

class SqlLexerTest {
  @Test
  void quotedTokensHoldTheirContentAndCommentsAreDropped() {
    String sql = "a.\"b\"\"c\" `d e` /* x /* y */ */ 'it''s' E'\\t\\'''' $q$;'$q$ 1.5e3 $1<= -- z";

    assertThat(SqlLexer.tokenize(sql))
        .extracting(Token::text)
        .containsExactly("a", ".", "b\"c", "d e", "it's", "\t''", ";'", "1.5e3", "$1", "<=");
  }

  @Test
  void anOpenStringIsReportedWithItsLineAndColumn() {
    assertThatThrownBy(() -> SqlLexer.tokenize("SELECT 1,\n  'oops"))
        .hasMessageContaining("line 2, column 3: this string is never closed");
  }

  @Test
  void statementsPastTheLimitsAreRefused() {
    assertThatThrownBy(() -> SqlLexer.tokenize("(".repeat(100_000))).hasMessageContaining("limit");
    assertThatThrownBy(() -> SqlLexer.tokenize(" ".repeat(SqlLexer.MAX_LENGTH + 1)))
        .hasMessageContaining("limit");
  }

  @Test
  void scriptsSplitAtSemicolonsOutsideQuotesAndComments() {
    assertThat(SqlLexer.split("-- a;\nSELECT 'x;\n' ;;\n\nSELECT 2 -- b;"))
        .containsExactly(
            new SqlLexer.Statement("SELECT 'x;\n'", 2), new SqlLexer.Statement("SELECT 2", 5));
  }

  @Test
  void anOpenStringCostsOnlyItsOwnStatement() {
    assertThat(SqlLexer.split("SELECT 'a;\nSELECT 'b';\nSELECT 'c;\nSELECT 4;\n"))
        .extracting(SqlLexer.Statement::text)
        .containsExactly("SELECT 'a", "SELECT 'b'", "SELECT 'c", "SELECT 4");
  }

  @Test
  void textRunsToAKeywordOutsideBracketsAndCaseExpressions() {
    TokenCursor cursor = new TokenCursor("CASE WHEN `a` THEN f(1, 2) END = t.then THEN x;");

    assertThat(cursor.textUntil("a condition", "THEN", ","))
        .isEqualTo("CASE WHEN \"a\" THEN f(1, 2) END = t.then");
    assertThat(cursor.accept("then x")).isTrue();
    assertThat(cursor.atEnd()).isTrue();
  }
}
