package dev.cadastre.internal.load.value;

import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.iceberg.types.Type;
import org.jspecify.annotations.Nullable;

/**
 * Notices a column of numbers that a spreadsheet or pandas has dressed up: amounts with a currency
 * or a percent sign, and whole numbers with a decimal point. They are loaded as written.
 */
final class Disguises {
  private static final Pattern AMOUNT =
      Pattern.compile("[-+(]?(\\p{Sc}\\h?-?\\d[\\d.,'\\h]*|\\d[\\d.,'\\h]*[\\p{Sc}%])\\)?");
  private static final Pattern WHOLE_WITH_POINT = Pattern.compile("-?\\d+\\.0");

  /** Short numbers, such as 1.0 and 2.0, are as likely measures or versions. */
  private static final int SHORTEST_ID = "1000.0".length();

  private long seen;
  private long amounts;
  private long wholes;
  private Evidence.@Nullable Sighting firstAmount;
  private Evidence.@Nullable Sighting firstId;

  void see(String text, Evidence.Sighting sighting) {
    seen++;
    if (AMOUNT.matcher(text).matches() && amounts++ == 0) {
      firstAmount = sighting;
    } else if (WHOLE_WITH_POINT.matcher(text).matches()) {
      wholes++;
      if (firstId == null && text.length() >= SHORTEST_ID) {
        firstId = sighting;
      }
    }
  }

  /** What to say of a column that is read as this type, which a table may have declared. */
  Optional<Evidence.Remark> found(Type type, boolean declared) {
    boolean text = type.typeId() == Type.TypeID.STRING;
    if (text && !declared && firstAmount != null && 2 * amounts > seen) {
      return Optional.of(
          new Evidence.Remark(
              firstAmount,
              "carries a unit, so the column is kept as text. Remove the sign to load numbers."));
    } else if (firstId != null && text && 2 * wholes > seen) {
      return Optional.of(
          new Evidence.Remark(
              firstId,
              "is kept as text with its point, and so will not equal the same id without it."));
    } else if (firstId != null && !declared && wholes == seen) {
      return Optional.of(
          new Evidence.Remark(
              firstId,
              "is a whole number written with a point, like the rest of the column, which therefore has the type %s. If these are ids, create the table first, with a BIGINT column."
                  .formatted(type)));
    }
    return Optional.empty();
  }
}
