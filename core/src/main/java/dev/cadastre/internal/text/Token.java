package dev.cadastre.internal.text;

/**
 * One token of a statement.
 *
 * @param text as typed, except that quoted names and strings hold their unquoted content
 * @param start offset of the first character in the statement, quotes included
 * @param end offset after the last character
 */
public record Token(Kind kind, String text, int start, int end) {
  /** The classes of token. Keywords are words. */
  public enum Kind {
    WORD,
    QUOTED_NAME,
    STRING,
    NUMBER,
    PARAMETER,
    SYMBOL
  }

  /** Whether this is the given word, in any case, or symbol. Never true of a quoted token. */
  public boolean is(String wordOrSymbol) {
    return (kind == Kind.WORD || kind == Kind.SYMBOL) && text.equalsIgnoreCase(wordOrSymbol);
  }

  public boolean isName() {
    return kind == Kind.WORD || kind == Kind.QUOTED_NAME;
  }

  /** 1 for an opening bracket of any shape, -1 for a closing one, otherwise 0. */
  public int nesting() {
    if (kind != Kind.SYMBOL) {
      return 0;
    }
    return switch (text) {
      case "(", "[", "{" -> 1;
      case ")", "]", "}" -> -1;
      default -> 0;
    };
  }
}
