package dev.cadastre;

import java.nio.file.FileSystemException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A failure whose message names the cause and, where there is one, the remedy. */
public final class CadastreException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** What went wrong, in the terms a caller can act on. */
  public enum Kind {
    /** The statement, an option or an input file is wrong. Nothing was changed. */
    BAD_INPUT,
    /** Another writer changed the same data. Nothing was committed; trying again is safe. */
    CONFLICT,
    /** The catalog's answer was lost, so the commit may or may not have landed. */
    COMMIT_UNKNOWN,
    /** The caller cancelled the work. */
    CANCELLED,
    /** Anything else: storage, memory, a damaged table. */
    FAILURE
  }

  private final Kind kind;

  public CadastreException(Kind kind, String message, @Nullable Throwable cause) {
    super(message, cause);
    this.kind = kind;
  }

  public static CadastreException badInput(String message) {
    return new CadastreException(Kind.BAD_INPUT, message, null);
  }

  public static CadastreException failure(String message) {
    return new CadastreException(Kind.FAILURE, message, null);
  }

  /** A failure whose message is {@code what} followed by the cause's own words. */
  public static CadastreException failure(String what, Throwable cause) {
    String reason =
        cause instanceof FileSystemException || cause.getMessage() == null
            ? cause.getClass().getSimpleName().replace("Exception", "")
                + " "
                + Objects.toString(cause.getMessage(), "")
            : cause.getMessage();
    return new CadastreException(Kind.FAILURE, what + ": " + reason.strip(), cause);
  }

  public Kind kind() {
    return kind;
  }

  @Override
  public String getMessage() {
    return Objects.requireNonNull(super.getMessage());
  }
}
