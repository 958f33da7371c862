package dev.cadastre.internal.table.state;

import dev.cadastre.Reader;
import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.text.Units;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a learned layout was predicted to save: the bytes that an average scan reads for each row of
 * the table, before and after.
 *
 * @param reader the engine that it was predicted for, if one was named
 */
public record Expectation(double before, double after, @Nullable Reader reader) {
  public static final String PROPERTY = "cadastre.layout.expectation";
  private static final Pattern STORED =
      Pattern.compile("v1 (\\S+) (\\d{1,12}\\.\\d+) (\\d{1,12}\\.\\d+) (\\S+)");

  public static Optional<Expectation> of(LakeTable table, Layout layout) {
    Matcher stored = STORED.matcher(table.properties().getOrDefault(PROPERTY, ""));
    if (!stored.matches() || !stored.group(1).equals(layout.id())) {
      return Optional.empty();
    }
    Reader reader =
        Stream.of(Reader.values())
            .filter(each -> each.name().equalsIgnoreCase(stored.group(4)))
            .findAny()
            .orElse(null);
    return Optional.of(
        new Expectation(
            Double.parseDouble(stored.group(2)), Double.parseDouble(stored.group(3)), reader));
  }

  /** The share of the bytes that it saves. */
  public double saving() {
    return before > 0 ? 1 - after / before : 0;
  }

  public String write(Layout layout) {
    return String.join(
        " ",
        "v1",
        layout.id(),
        Units.decimal(before, 9),
        Units.decimal(after, 9),
        reader == null ? "-" : reader.name().toLowerCase(Locale.ROOT));
  }
}
