package dev.cadastre.internal.cdc;

import dev.cadastre.CadastreException;
import java.sql.SQLException;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The cause of an error that lies in a change file itself. Only such an error rejects a file: any
 * other may lie in the command or the table, and would strike good files too.
 */
final class FileFault extends Exception {
  private static final long serialVersionUID = 1L;

  /** Remedies that leave the file as it is. */
  private static final Pattern MENDED_ELSEWHERE =
      Pattern.compile(
          "is ambiguous|([Ww]iden|Declare) the column|ALTER TABLE|is NOT NULL|There is no file"
              + "|Pass --|--(key|add-columns|decode|source-table|encoding|decimal-mark|date-order"
              + "|round-nanos)");

  private FileFault(@Nullable Throwable cause) {
    super(cause);
  }

  static CadastreException of(String message) {
    return new CadastreException(CadastreException.Kind.BAD_INPUT, message, new FileFault(null));
  }

  /** Runs work that reads change files and nothing else. */
  static <T> T reading(Supplier<T> work) {
    try {
      return work.get();
    } catch (CadastreException e) {
      if (e.kind() != CadastreException.Kind.BAD_INPUT
          || isOurs(e)
          || MENDED_ELSEWHERE.matcher(e.getMessage()).find()) {
        throw e;
      }
      throw new CadastreException(e.kind(), e.getMessage(), new FileFault(e));
    }
  }

  static boolean caused(CadastreException error) {
    return causes(error).anyMatch(FileFault.class::isInstance);
  }

  /** Whether DuckDB refused a statement before it read any value. */
  private static boolean isOurs(CadastreException error) {
    return causes(error)
        .filter(SQLException.class::isInstance)
        .anyMatch(cause -> cause.toString().matches("(?s).*(Binder|Catalog|Parser) Error: .*"));
  }

  private static Stream<Throwable> causes(Throwable error) {
    return Stream.iterate(error, Objects::nonNull, Throwable::getCause);
  }
}
