package dev.cadastre.internal.merge;

import dev.cadastre.CadastreException;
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
          "is ambiguous|[Ww]iden the column|ALTER TABLE|There is no file"
              + "|--(key|add-columns|decode|source-table|encoding|decimal-mark|date-order)");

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
          || MENDED_ELSEWHERE.matcher(e.getMessage()).find()) {
        throw e;
      }
      throw new CadastreException(e.kind(), e.getMessage(), new FileFault(e));
    }
  }

  static boolean caused(CadastreException error) {
    return Stream.<Throwable>iterate(error, cause -> cause != null, Throwable::getCause)
        .anyMatch(FileFault.class::isInstance);
  }
}
